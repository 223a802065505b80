import { inBatches } from "./evaluations.js";
import type { Store } from "./tables.js";

/** Counts these test tasks as opened by this run, and keeps how many runs had opened each before. */
export async function recordOpenings(
  store: Store,
  runId: string,
  benchmark: string,
  tasks: readonly string[],
): Promise<void> {
  const counts = await store
    .selectFrom("openings")
    .select(["task", (select) => select.fn.countAll().as("runs")])
    .where("benchmark", "=", benchmark)
    .groupBy("task")
    .execute();
  const earlier = new Map(counts.map(({ task, runs }) => [task, Number(runs)]));
  for (const batch of inBatches(tasks)) {
    const rows = batch.map((task) => ({ benchmark, task, run_id: runId, earlier: earlier.get(task) ?? 0 }));
    await store.insertInto("openings").values(rows).execute();
  }
}

/** The test tasks of this run that earlier runs had opened, and how many runs had. */
export async function readOpenedBefore(store: Store, runId: string): Promise<Record<string, number>> {
  const rows = await store
    .selectFrom("openings")
    .select(["task", "earlier"])
    .where("run_id", "=", runId)
    .where("earlier", ">", 0)
    .execute();
  // Sorted here, since each database has a collation of its own.
  rows.sort((a, b) => (a.task < b.task ? -1 : 1));
  return Object.fromEntries(rows.map(({ task, earlier }) => [task, earlier]));
}
