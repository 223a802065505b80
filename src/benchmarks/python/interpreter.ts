import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import which from "which";
import { InputError } from "../../core/errors.js";
import { interpreterIn } from "./layout.js";

export interface Interpreter {
  path: string;
  /** Where the path came from, for messages. */
  origin: string;
}

/** The interpreter that the user gave in `origin`. `advice` says how to install the engine. */
export function namedInterpreter(given: string, origin: string, advice: string): Interpreter {
  const onPath = /[\\/]/.test(given) ? null : which.sync(given, { nothrow: true });
  const path = pathFromVariable(onPath ?? given);
  if (!existsSync(path)) throw new InputError(`${origin}: ${path} does not exist.\n${advice}`);
  if (statSync(path).isDirectory()) {
    throw new InputError(
      `${origin}: ${path} is a folder.\nName the interpreter, such as ${interpreterIn(path)}.`,
    );
  }
  return { path, origin };
}

/** A shell leaves a quoted `~` as it is. */
export function pathFromVariable(value: string): string {
  return resolve(value.replace(/^~(?=$|[\\/])/, homedir));
}
