import { SetupError } from "../core/errors.js";
import { listRuns, type Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { findLiveWorker } from "../store/workers.js";

/**
 * Refuses while another run on this benchmark has a worker, since each set-up would wipe the other's episode.
 * Call it once the worker is registered: of two that start together, at least one then sees the other.
 */
export async function checkWorldIsFree(store: Store, run: Pick<Run, "id" | "provenance">): Promise<void> {
  const { benchmark } = run.provenance;
  for (const other of await listRuns(store)) {
    if (other.id === run.id || other.state !== "running" || other.provenance.benchmark !== benchmark)
      continue;
    if (!(await findLiveWorker(store, other.id))) continue;
    throw new SetupError(
      `The run ${other.id} is running on ${benchmark}, whose one world cannot serve two runs.\n` +
        `Wait for it to end, or \`pawl pause ${other.id}\`. Then go on with \`pawl resume ${run.id}\`.`,
    );
  }
}
