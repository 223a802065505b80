import { globalHandlers } from "@temporalio/worker/lib/workflow/vm-shared.js";
import { within } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { installSdk, UnwatchedWorker, WORKFLOW_BUNDLE } from "../../core/temporal-sdk.js";
import type { History } from "../../store/histories.js";

/** Temporal's replayer waits for ever on some histories that no server would write. */
const PATIENCE_MS = 120_000;

class Replayer extends UnwatchedWorker {
  protected static override async createWorkflowCreator(
    ...given: Parameters<typeof UnwatchedWorker.createWorkflowCreator>
  ) {
    const creator = await UnwatchedWorker.createWorkflowCreator(...given);
    // These note a stack trace for each promise of the process, for a query that nobody can send.
    globalHandlers.uninstall();
    return creator;
  }
}

/** Replays a history against the workflow code, and gives what went wrong, if anything did. */
export type Replay = (workflowId: string, history: History) => Promise<string | undefined>;

/** `use` replays one history at a time. Temporal's replayer starts with the first. */
export async function withReplayer<T>(use: (replay: Replay) => Promise<T>): Promise<T> {
  let current: { workflowId: string; history: History } | undefined;
  let isBroken = false;
  function* histories() {
    while (current) yield current;
  }
  installSdk();
  const options = { workflowBundle: WORKFLOW_BUNDLE, workflowFailureErrorTypes: { "*": ["Error"] } };
  const results = Replayer.runReplayHistories(options, histories());
  try {
    return await use(async (workflowId, history) => {
      if (isBroken) return undefined;
      current = { workflowId, history };
      try {
        const next = (await within(PATIENCE_MS, results.next()))?.value;
        if (!next) throw new Error("its replay does not come to an end");
        if (next.done) throw new Error("the replayer stopped");
        return next.value.error?.message;
      } catch (error) {
        isBroken = true;
        return `${messageOf(error)}; the histories after it were not replayed`;
      }
    });
  } finally {
    if (!isBroken) await results.return?.();
  }
}
