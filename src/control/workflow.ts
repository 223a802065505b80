import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, ServiceError, WorkflowNotFoundError } from "@temporalio/client";
import { awakeMs } from "../core/clock.js";
import { InputError, messageOf } from "../core/errors.js";
import { BASELINE, partsDigest } from "../core/optimiser.js";
import type { Temporal } from "../core/temporal.js";
import {
  DECIDE,
  type RunInput,
  type RunMemo,
  taskQueue,
  WORKFLOW_OF,
  workflowTaskTimeout,
} from "../core/workflow-protocol.js";
import type { Receipt, SignedDecision } from "../search/decisions.js";
import { findCandidate } from "../store/candidates.js";
import type { Decision } from "../store/events.js";
import { type Execution, noteExecution } from "../store/histories.js";
import { getRun, isOver, type Run, specDigest } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { findStop, pauseForStop, waitForEnd } from "./external-stop.js";

const STALLED_MS = 5 * 60_000;

export interface WorkflowState extends Execution {
  status: string;
  /** It is open, and nobody has asked Temporal to cancel it. */
  active: boolean;
}

/** The run's latest execution; null if Temporal has none, or only that of an ended run with the same id. */
export async function describeWorkflow(
  store: Store,
  client: Client,
  run: Run,
): Promise<WorkflowState | null> {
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
    const open = status === "RUNNING" || status === "CONTINUED_AS_NEW";
    const active = open && !found.raw.workflowExtendedInfo?.cancelRequested;
    return { workflowId: run.id, execution: found.runId, status, active };
  }
  if (status !== "RUNNING") return null;
  throw new InputError(
    `Temporal has an open workflow named ${run.id} that belongs to another store.\n` +
      "Choose another --run-id, or another TEMPORAL_NAMESPACE.",
  );
}

/** Describes the run's workflow, and pauses the run if a person has cancelled or terminated it in Temporal. */
export async function checkWorkflow(
  store: Store,
  client: Client,
  runId: string,
): Promise<(WorkflowState & { stopped: boolean }) | null> {
  const run = await getRun(store, runId);
  const found = await describeWorkflow(store, client, run);
  const stop = found && (await findStop(client, runId, found.execution));
  if (stop) await pauseForStop(store, run, stop);
  return found && { ...found, stopped: stop !== null };
}

/**
 * Starts the run's workflow unless it is running. One that failed or was lost starts again, and goes on from the store.
 * One that a person stopped starts again only `forDecision`. A worker must be polling.
 */
export async function ensureWorkflow(
  store: Store,
  temporal: Temporal,
  runId: string,
  { forDecision }: { forDecision: boolean },
): Promise<void> {
  const { client } = temporal;
  const found = await checkWorkflow(store, client, runId);
  if (found?.stopped) await waitForEnd(client, found);
  const needed = found?.stopped ? forDecision : found?.status !== "RUNNING";
  const run = await getRun(store, runId);
  if (!needed || isOver(run)) return;
  const baseline = await findCandidate(store, run.id, BASELINE);
  const start = {
    specDigest: await specDigest(store, run.id),
    baselineDigest: baseline ? partsDigest(baseline.parts) : "",
  };
  const input: RunInput = { runId: run.id, decisions: run.decisions, start };
  await client.workflow.start(WORKFLOW_OF[run.job.kind], {
    workflowId: run.id,
    taskQueue: taskQueue(run),
    args: [input],
    workflowTaskTimeout,
    memo: { heartbeatSeconds: temporal.heartbeatSeconds } satisfies RunMemo,
    workflowIdConflictPolicy: "USE_EXISTING",
    staticSummary: `pawl ${run.job.kind} on ${run.provenance.benchmark}`,
  });
  await temporal.flush();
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

/** Sends a person's decision to the running workflow, so that it is in the history. A worker must be polling. */
export async function sendDecision(temporal: Temporal, runId: string, signed: SignedDecision): Promise<void> {
  const handle = temporal.client.workflow.getHandle(runId);
  for (const deadline = awakeMs() + STALLED_MS; ; await sleep(250)) {
    try {
      const { refusal } = await handle.executeUpdate<Receipt, [SignedDecision]>(DECIDE, {
        args: [signed],
        updateId: signed.id,
      });
      if (refusal) throw new InputError(refusal);
      return await temporal.flush();
    } catch (error) {
      // A suspended worker keeps its workflow task, and Temporal takes no update until one has been done.
      const stalled =
        error instanceof ServiceError && /Workflow Task in failed state/.test(messageOf(error.cause));
      if (!stalled || awakeMs() > deadline) throw error;
    }
  }
}
