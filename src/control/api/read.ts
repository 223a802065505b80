import { buildResult, type Result } from "../../results/result.js";
import { type Status, readStatus as statusOf } from "../../results/status.js";
import { getRun } from "../../store/runs.js";
import { watchStatus } from "../watch.js";
import { borrowStore, withSharedStore } from "./shared-store.js";

/** Where a run stands, as `pawl status --json` prints it. */
export function readStatus(id: string): Promise<Status> {
  return withSharedStore(async (store) => statusOf(store, await getRun(store, id)));
}

/** A run's status each time it changes, until it ends, waits, or has had no worker for about five seconds. */
export async function* watchRun(id: string): AsyncGenerator<Status, void> {
  const { opening, giveBack } = borrowStore();
  try {
    yield* watchStatus(await opening, id);
  } finally {
    await giveBack();
  }
}

/** A run's result as far as it is known. Once its `status` is `completed`, this is its `result.json`. */
export function readResult(id: string): Promise<Result> {
  return withSharedStore((store) => buildResult(store, id));
}
