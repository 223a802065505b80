import { workflowInfo } from "@temporalio/workflow";
import { workflowTaskTimeout } from "../core/workflow-protocol.js";

/** A child does not inherit its parent's memo, which sets the heartbeat timeout. */
export function childOptions(workflowId: string) {
  return { workflowId, workflowTaskTimeout, memo: workflowInfo().memo } as const;
}
