import type { Run } from "../store/runs.js";

/** As long as a call in flight may take. If a stopping worker waits this long, no call is paid for twice. */
export function drainMs({ experiment }: Run): number {
  return 1000 * Math.max(60, ...Object.values(experiment.models).map((model) => model.timeoutSeconds));
}
