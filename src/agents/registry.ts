import type { Agent } from "../core/experiment.js";
import { entryOf } from "../core/options.js";
import type { Target } from "../core/target.js";
import { miniagent } from "./builtin/miniagent.js";
import { commandAgent } from "./external/command.js";
import { httpAgent } from "./external/http.js";

export const TARGETS: Record<string, Target> = { miniagent, http: httpAgent, command: commandAgent };

export function targetFor({ name }: Agent): Target {
  return entryOf(TARGETS, name);
}
