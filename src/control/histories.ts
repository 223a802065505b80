import { type Client, isGrpcServiceError, WorkflowNotFoundError } from "@temporalio/client";
import type { Temporal } from "../core/temporal.js";
import {
  type Execution,
  type History,
  keepHistory,
  listExecutions,
  noteExecution,
} from "../store/histories.js";
import type { Store } from "../store/tables.js";

const GRPC_NOT_FOUND = 5;
const CLOSING = ["Completed", "Failed", "Canceled", "Terminated", "TimedOut", "ContinuedAsNew"] as const;

function isClosed(history: History): boolean {
  const last = history.events?.at(-1);
  return CLOSING.some((how) => last?.[`workflowExecution${how}EventAttributes`]);
}

/** The children that a history started, and the execution that it continued as. */
function successors(workflowId: string, history: History): Execution[] {
  return (history.events ?? []).flatMap((event) => {
    const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
    const next = event.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
    if (child?.workflowId && child.runId) return [{ workflowId: child.workflowId, execution: child.runId }];
    return next ? [{ workflowId, execution: next }] : [];
  });
}

/** Null if Temporal does not have it. The default `execution` is the latest. */
export async function fetchHistory(
  client: Client,
  workflowId: string,
  execution?: string,
): Promise<History | null> {
  try {
    return await client.workflow.getHandle(workflowId, execution).fetchHistory();
  } catch (error) {
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    if (
      error instanceof WorkflowNotFoundError ||
      (isGrpcServiceError(cause) && cause.code === GRPC_NOT_FOUND)
    )
      return null;
    throw error;
  }
}

/** Copies into the store every history of the run that it does not have whole. Temporal deletes old ones. */
export async function syncHistories(store: Store, temporal: Temporal, runId: string): Promise<void> {
  const known = await listExecutions(store, runId);
  const seen = new Set(known.map(({ execution }) => execution));
  const queue: Execution[] = known.filter(({ closed }) => !closed);
  for (const next of queue) {
    const history = await fetchHistory(temporal.client, next.workflowId, next.execution);
    if (!history) continue;
    await temporal.flush();
    for (const found of successors(next.workflowId, history).filter(
      ({ execution }) => !seen.has(execution),
    )) {
      await noteExecution(store, runId, found);
      seen.add(found.execution);
      queue.push(found);
    }
    await keepHistory(store, runId, next.execution, history, isClosed(history));
  }
}
