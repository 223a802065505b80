import type { Temporal } from "../core/temporal.js";
import type { Decision } from "../store/events.js";
import type { Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { startDecisionWorker } from "../worker.js";
import { syncHistories } from "./histories.js";
import { ensureWorkflow, sendDecision, signDecision } from "./workflow.js";

/** Sends a run a person's decision, whether or not a worker is serving it, and plays no episode. */
export async function decide(store: Store, temporal: Temporal, run: Run, decision: Decision): Promise<void> {
  const worker = await startDecisionWorker(store, temporal, run);
  try {
    await ensureWorkflow(store, temporal, run.id, { forDecision: true });
    await Promise.race([
      sendDecision(temporal, run.id, signDecision(decision)),
      worker.failed,
      temporal.lost,
    ]);
    await syncHistories(store, temporal, run.id);
  } finally {
    await worker.stop(2_000);
  }
}
