import { z } from "zod";
import type { OptionsContext } from "../../core/options.js";
import { text } from "../../experiment/schema-values.js";

/** The keys that every Python benchmark has. */
export const PYTHON_KEYS = {
  data_path: z
    .preprocess(
      (value) => (typeof value === "number" ? String(value) : value),
      z.string({
        error:
          "is a list or a map, which Pawl does not take.\nName one domain's folder, and divide it with split.",
      }),
    )
    .optional()
    .describe(
      "For τ², one domain's folder; by default, the one in TAU2_DATA_DIR, or a download. For ThinkingBox, its data checkout.",
    ),
  python: text().optional().describe("The interpreter of the reference engine."),
};

/** A bare name, such as python3, is a command on PATH. */
export function isPath(python: string): boolean {
  return /[\\/]/.test(python);
}

export function resolvePython(python: string, context: OptionsContext): string {
  return isPath(python) ? context.absolute("python", python) : python;
}
