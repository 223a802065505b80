import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, ServiceError, WorkflowNotFoundError } from "@temporalio/client";
import { awakeMs } from "../core/clock.js";
import { digest } from "../core/digest.js";
import { InputError, messageOf } from "../core/errors.js";
import { BASELINE } from "../core/optimiser.js";
import { DECIDE, type EvolutionInput, taskQueue, workflowTaskTimeout } from "../core/workflow-protocol.js";
import type { Receipt, SignedDecision } from "../search/decisions.js";
import { findCandidate } from "../store/candidates.js";
import type { Decision } from "../store/events.js";
import { noteExecution } from "../store/histories.js";
import { type Run, specDigest } from "../store/runs.js";
import type { Store } from "../store/tables.js";

const STALLED_MS = 5 * 60_000;

/** The run's latest execution; null if Temporal has none, or only that of an ended run with the same id. */
export async function describeWorkflow(
  store: Store,
  client: Client,
  run: Run,
): Promise<{ status: string } | null> {
  const found = await client.workflow
    .getHandle(run.id)
    .describe()
    .catch((error) => {
      if (error instanceof WorkflowNotFoundError) return null;
      throw error;
    });
  if (!found) return null;
  const status = found.status.name;
  if (found.taskQueue === taskQueue(run)) {
    const execution = found.raw.workflowExecutionInfo?.firstRunId || found.runId;
    await noteExecution(store, run.id, { workflowId: run.id, execution });
    return { status };
  }
  if (status !== "RUNNING") return null;
  throw new InputError(
    `Temporal has an open workflow named ${run.id} that belongs to another store.\n` +
      "Choose another --run-id, or another TEMPORAL_NAMESPACE.",
  );
}

/** Starts `evolution` unless it is running. One that failed or was lost starts anew, and goes on from the store. */
export async function ensureWorkflow(store: Store, client: Client, run: Run): Promise<void> {
  if ((await describeWorkflow(store, client, run))?.status === "RUNNING") return;
  const baseline = await findCandidate(store, run.id, BASELINE);
  const start = {
    specDigest: await specDigest(store, run.id),
    baselineDigest: digest(baseline?.instruction ?? ""),
  };
  const input: EvolutionInput = { runId: run.id, decisions: run.decisions, start };
  await client.workflow.start("evolution", {
    workflowId: run.id,
    taskQueue: taskQueue(run),
    args: [input],
    workflowTaskTimeout,
    workflowIdConflictPolicy: "USE_EXISTING",
    staticSummary: `pawl ${run.job.kind} on ${run.provenance.benchmark}`,
  });
  await describeWorkflow(store, client, run);
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in its passwd file.
    return "unknown";
  }
}

export function signDecision(decision: Decision): SignedDecision {
  return { id: randomUUID(), by: userName(), decision };
}

/** Gives a person's word to the running workflow, so that it is in the history. A worker must be polling. */
export async function sendDecision(client: Client, runId: string, signed: SignedDecision): Promise<void> {
  const handle = client.workflow.getHandle(runId);
  for (const patience = awakeMs() + STALLED_MS; ; await sleep(250)) {
    try {
      const { refusal } = await handle.executeUpdate<Receipt, [SignedDecision]>(DECIDE, {
        args: [signed],
        updateId: signed.id,
      });
      if (refusal) throw new InputError(refusal);
      return;
    } catch (error) {
      // Suspended workers swallow workflow tasks, and Temporal takes no update until one has been done.
      const stalled =
        error instanceof ServiceError && /Workflow Task in failed state/.test(messageOf(error.cause));
      if (!stalled || awakeMs() > patience) throw error;
    }
  }
}
