import { z } from "zod";
import type { BenchmarkKind } from "../../core/benchmark.js";
import { defineOptions } from "../../core/options.js";
import { needsKey } from "../../experiment/providers.js";
import { choice, flag, text } from "../../experiment/schema-values.js";

export interface Tau2Source {
  name: "tau2";
  domain: "airline" | "retail" | "telecom";
  taskSplit: string;
  /** One domain's folder. */
  dataPath: string | null;
  python: string | null;
  fastPath: boolean;
}

declare module "../../core/experiment.js" {
  interface BenchmarkSources {
    tau2: Tau2Source;
  }
}

/** These may be written in any case. A pool of the user's own is named exactly. */
const PUBLISHED_POOLS = /^(base|train|test|small|full)$/i;

/** A bare name, such as python3, is a command on PATH. */
const isPath = (python: string | null | undefined): python is string => /[\\/]/.test(python ?? "");

const options = defineOptions({
  keys: {
    domain: choice(["airline", "retail", "telecom"]).optional().describe("τ²'s domain; telecom by default."),
    task_split: text().optional().describe("The pool: a name in split_tasks.json; base by default."),
    data_path: z
      .preprocess(
        (value) => (typeof value === "number" ? String(value) : value),
        z.string({
          error:
            "is a list or a map, which Pawl does not take.\nName one domain's folder, and divide it with split.",
        }),
      )
      .optional()
      .describe("One domain's folder; by default, the one in TAU2_DATA_DIR, or a download."),
    python: text().optional().describe("The interpreter of the reference engine."),
    fast_path: flag().optional().describe("Whether the bridge takes its short cuts; true by default."),
  },
  resolve: ({ domain, task_split, data_path, python, fast_path }, context): Tau2Source => ({
    name: "tau2",
    domain: domain ?? "telecom",
    taskSplit: (task_split ?? "base").replace(PUBLISHED_POOLS, (pool) => pool.toLowerCase()),
    dataPath: data_path === undefined ? null : context.absolute("data_path", data_path),
    python: isPath(python) ? context.absolute("python", python) : (python ?? null),
    fastPath: fast_path ?? true,
  }),
  asFile: ({ domain, taskSplit, dataPath, python, fastPath }) => ({
    domain,
    task_split: taskSplit,
    data_path: dataPath,
    python,
    fast_path: fastPath,
  }),
  amendable: ["data_path", "python"],
});

export const tau2Benchmark: BenchmarkKind<Tau2Source> = {
  options,

  review({ domain }, { models, givesMaxSteps, note }) {
    // One file serves every domain, and only retail's published tasks are judged.
    if (domain !== "retail" && models.judge?.key.kind === "none" && needsKey(models.judge)) {
      note(`The judge is left out: it has no key, and ${domain}'s published tasks need none.`);
      delete models.judge;
    }
    for (const role of ["simulator", "judge"] as const) {
      if (!models[role] || "temperature" in models[role].params) continue;
      note(`The ${role} has no temperature, so its endpoint's default applies. τ² itself uses 0.`);
    }
    if (!givesMaxSteps) note("agent.max_steps is not given, so it is τ²'s 200. FlashRSI's default is 30.");
  },

  wording: ({ domain }) => ({
    tasks: `${domain} tasks`,
    noJudge: domain === "retail" ? "is missing" : "is missing, or has no key",
    nativeSplit: "task_split: base and split: auto",
  }),

  // Left out, these are found as in any experiment: by TAU2_DATA_DIR and PAWL_PYTHON, or else fetched.
  relocate: (source, paths) => ({
    ...source,
    dataPath: paths.optional(source.dataPath),
    python: isPath(source.python) ? paths.optional(source.python) : source.python,
  }),

  provider: async () => (await import("./provider.js")).tau2,
};
