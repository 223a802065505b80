import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { InputError } from "../../core/errors.js";
import { interpreterIn } from "../python/layout.js";
import { type DataLocation, pathFromVariable } from "./locate.js";
import type { Tau2Source } from "./published.js";

export interface Interpreter {
  path: string;
  /** How Pawl came by it, for messages. */
  origin: string;
}

export const REFERENCE_ADVICE =
  "Install τ²-bench v1.0.1 by its own instructions, and name its interpreter in benchmark.python or PAWL_PYTHON.";

/** The interpreter that the user gave, or that their checkout has. Null leaves it to the packaged engine. */
export function ownInterpreter(source: Tau2Source, data: DataLocation): Interpreter | null {
  if (source.python) return named(source.python, "benchmark.python");
  if (process.env.PAWL_PYTHON) return named(process.env.PAWL_PYTHON, "PAWL_PYTHON");
  const checkout = data.dataDir && dirname(data.dataDir);
  // A project that merely keeps a copy of the data has a `.venv` for other things.
  if (!checkout || !existsSync(join(checkout, "src", "tau2"))) return null;
  const path = interpreterIn(join(checkout, ".venv"));
  return existsSync(path) ? { path, origin: "the checkout's .venv" } : null;
}

function named(given: string, origin: string): Interpreter {
  const onPath = /[\\/]/.test(given) ? null : which.sync(given, { nothrow: true });
  const path = pathFromVariable(onPath ?? given);
  if (!existsSync(path)) throw new InputError(`${origin}: ${path} does not exist.\n${REFERENCE_ADVICE}`);
  if (statSync(path).isDirectory()) {
    throw new InputError(
      `${origin}: ${path} is a folder.\nName the interpreter, such as ${interpreterIn(path)}.`,
    );
  }
  return { path, origin };
}
