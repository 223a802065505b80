import { proposeAmendment, reopenBenchmark, storeAmendment } from "../control/launch.js";
import { withParts } from "../control/parts.js";
import { checkSupported } from "../control/supported.js";
import { InputError } from "../core/errors.js";
import { BASELINE } from "../core/optimiser.js";
import { tell } from "../core/terminal.js";
import type { Decision } from "../store/events.js";
import { listExecutions } from "../store/histories.js";
import { withStore } from "../store/open.js";
import { getRun, type Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { findLiveWorker } from "../store/workers.js";
import { withModelsOf } from "./demo.js";
import { announce, detach } from "./detach.js";
import { EXIT } from "./exit.js";
import { runInForeground, showResult } from "./foreground.js";
import { writeGateFiles } from "./gate-files.js";

export interface ResumeOptions {
  config?: string;
  finish?: boolean;
  acceptUnscored?: boolean;
  json?: boolean;
  detach?: boolean;
  /** False leaves the run to `pawl worker`. */
  worker?: boolean;
}

async function continueRun(
  store: Store,
  stored: Run,
  overrides: string[],
  options: ResumeOptions,
): Promise<number> {
  const { finish = false, acceptUnscored = false, json } = options;
  const amendment = await proposeAmendment(store, stored, options.config, overrides);
  const amend = async (): Promise<Run> => {
    const run = await storeAmendment(store, stored.id, amendment);
    for (const change of amendment.changes) tell(`Changed: ${change}`);
    return run;
  };
  const histories = await listExecutions(store, stored.id);
  if (stored.state === "completed" && histories.every(({ closed }) => closed)) {
    return showResult(store, await amend(), json);
  }
  // A run that has never had a workflow needs no decision to start.
  const neverStarted = histories.length === 0 && !stored.paused && !finish && !acceptUnscored;
  const decision: Decision | undefined = neverStarted
    ? undefined
    : { kind: "resume", finish, acceptUnscored };

  const open = () => reopenBenchmark(stored, amendment.experiment, { purpose: "run", log: tell });
  return withParts(tell, open, async ({ benchmark, temporal }) => {
    const run = await amend();
    if (options.worker === false) {
      if (decision) await (await import("../control/decide.js")).decide(store, temporal, run, decision);
      announce(run, json, "waits for a `pawl worker`.");
      return EXIT.done;
    }
    const other = await findLiveWorker(store, run.id);
    if (other && run.state === "running" && !run.paused) {
      tell(
        `Note: process ${other.pid} is working on ${run.id} already. This one joins it, with endpoint limits of its own.\n` +
          "To change settings without a second worker, pass --no-worker.",
      );
    }
    if (!options.detach) return runInForeground({ store, temporal, run, benchmark, decision, json });
    await benchmark.close();
    return detach(
      run,
      [...(finish ? ["--finish"] : []), ...(acceptUnscored ? ["--accept-unscored"] : [])],
      json,
    );
  });
}

export function resume(id: string, overrides: string[], options: ResumeOptions): Promise<number> {
  return withStore(async (store) => {
    const run = await getRun(store, id);
    checkSupported(run);
    if (run.state === "cancelled") {
      const instead =
        run.job.kind === "run"
          ? `\`pawl run --from ${id}\` searches on from what it measured.`
          : `\`pawl eval --from ${id}:${BASELINE}\` scores its instruction afresh.`;
      throw new InputError(`The run ${id} was cancelled, which is final.\n${instead}`);
    }
    const status = await withModelsOf(run, (flags) =>
      continueRun(store, run, [...flags, ...overrides], options),
    );
    await writeGateFiles(store, id);
    return status;
  });
}
