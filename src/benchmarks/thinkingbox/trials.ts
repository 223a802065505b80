import { posix } from "node:path";
import { InputError } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { DATA_FILES, EVALUATION_ONLY } from "./published.js";

const ID_PREFIXES = Object.keys(DATA_FILES).map((path) => `${posix.basename(path)}:`);

/** A desk's tasks reach an optimiser, so no log may be a trial as `tb infer` or `pawl export` writes one. */
export function refuseThinkingBoxTrial(log: unknown, place: string): void {
  const id = isObject(log) && (log.uid ?? log.task);
  if (typeof id !== "string" || !ID_PREFIXES.some((prefix) => id.startsWith(prefix))) return;
  throw new InputError(
    `${place}  This is a trial of ThinkingBox-Bench.\n${EVALUATION_ONLY} Take it out of the logs.`,
  );
}
