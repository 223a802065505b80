import { setTimeout as sleep } from "node:timers/promises";
import { readStatus, type Status } from "../results/status.js";
import { getRun } from "../store/runs.js";
import type { Store } from "../store/tables.js";

const WATCH_MS = 1_000;
/** After a sleep, or between two workers, a run has none for a moment. */
const MOST_POLLS_WITHOUT_WORKER = 5;

/** A run's status each time it changes, for as long as it is running. The last says why it no longer is. */
export async function* watchStatus(store: Store, id: string): AsyncGenerator<Status, void> {
  for (let seen = "", unserved = 0; ; await sleep(WATCH_MS)) {
    const now = await readStatus(store, await getRun(store, id));
    if (JSON.stringify(now) !== seen) yield now;
    seen = JSON.stringify(now);
    unserved = now.status === "no_worker" ? unserved + 1 : 0;
    if (now.status !== "running" && (unserved === 0 || unserved === MOST_POLLS_WITHOUT_WORKER)) return;
  }
}
