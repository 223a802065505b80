import type { Evaluated } from "../core/workflow-protocol.js";
import { activities } from "./activities.js";
import { evaluate } from "./evaluation.js";

/** Plays the frozen winner and the baseline on the test split. It is started only after `freeze`. */
export async function sealedTest({ runId }: { runId: string; winner: string }): Promise<Evaluated> {
  return evaluate(runId, await activities.listSealed(runId));
}
