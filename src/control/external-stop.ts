// A person can cancel or terminate a run's workflows in Temporal's own UI or CLI. Pawl treats that as a pause.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import { awakeMs } from "../core/clock.js";
import type { Hold } from "../core/hold.js";
import { addEvent } from "../store/events.js";
import type { Execution } from "../store/histories.js";
import { changeRun, isOver, type Run, updateRun } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { fetchHistory } from "./histories.js";

/** How the server signs what it does itself, such as ending the children of a workflow that failed. */
const SERVER_IDENTITY = "history-service";
const CANCEL_MS = 10_000;

/** What a person did to this workflow or to an unfinished child, even if no worker has seen it; null if nothing. */
export async function findStop(
  client: Client,
  workflowId: string,
  execution?: string,
): Promise<string | null> {
  const children = new Set<string>();
  for (const event of (await fetchHistory(client, workflowId, execution))?.events ?? []) {
    const cancelled = event.workflowExecutionCancelRequestedEventAttributes;
    const stop = cancelled ?? event.workflowExecutionTerminatedEventAttributes;
    if (stop && stop.identity !== SERVER_IDENTITY) {
      return `The workflow ${workflowId} was ${cancelled ? "cancelled" : "terminated"} in Temporal`;
    }
    const started = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution?.workflowId;
    const completed = event.childWorkflowExecutionCompletedEventAttributes?.workflowExecution?.workflowId;
    if (started) children.add(started);
    if (completed) children.delete(completed);
  }
  const stops = await Promise.all([...children].map((child) => findStop(client, child)));
  return stops.find((stop) => stop !== null) ?? null;
}

/** Pauses the run, unless a person has decided something since `run` was read. */
export function pauseForStop(store: Store, run: Run, stop: string): Promise<void> {
  const hold: Hold = {
    cause: "paused",
    scope: "run",
    message: `${stop}, so the run is paused.`,
    wayOut: "Go on with `pawl resume <run>`, or end it for good with `pawl cancel <run>`.",
  };
  return changeRun(store, run.id, async (locked, now) => {
    if (isOver(now) || now.decisions !== run.decisions) return;
    if (!now.paused) await addEvent(locked, run.id, { kind: "paused" });
    await updateRun(locked, run.id, { paused: 1 });
    // A run that was already on hold keeps that hold, because `resume` acts on its cause.
    if (now.state === "held") return;
    await updateRun(locked, run.id, { state: "held", hold: JSON.stringify(hold) });
    await addEvent(locked, run.id, { kind: "hold", episode: null, hold });
  });
}

/**
 * Waits for a stopped workflow to end, which needs a worker. A child that was just ending can miss its
 * cancellation, so the wait has a limit.
 */
export async function waitForEnd(client: Client, { workflowId, execution }: Execution): Promise<void> {
  const handle = client.workflow.getHandle(workflowId, execution);
  const deadline = awakeMs() + CANCEL_MS;
  while ((await handle.describe()).status.name === "RUNNING") {
    if (awakeMs() > deadline) await handle.terminate("It did not end after it was cancelled.");
    await sleep(50);
  }
}
