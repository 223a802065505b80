import { withTemporal } from "../control/temporal/connect.js";
import { messageOf } from "../core/errors.js";
import { print, printJson, tell } from "../core/terminal.js";
import { archiveFiles } from "../results/audit/contents.js";
import { pack } from "../results/audit/pack.js";
import { writeWhole } from "../results/export/write.js";
import { listExecutions } from "../store/histories.js";
import { withStore } from "../store/open.js";
import { getRun, type Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { inSnapshot } from "../store/transactions.js";

/** Temporal is needed only for the histories that had not closed when a worker last copied them. */
async function fetchOpenHistories(store: Store, run: Run): Promise<void> {
  const known = await listExecutions(store, run.id);
  if (run.state === "completed" && known.length > 0 && known.every(({ closed }) => closed)) return;
  try {
    await withTemporal(tell, async (temporal) => {
      await (await import("../control/workflow.js")).describeWorkflow(store, temporal.client, run);
      await (await import("../control/histories.js")).syncHistories(store, temporal, run.id);
    });
  } catch (error) {
    tell(
      `Warning: Temporal cannot be reached, so the archive has only the histories that the store had already.\n${messageOf(error)}`,
    );
  }
}

export async function auditExport(id: string, options: { out?: string; json?: boolean }): Promise<void> {
  await withStore(async (store) => {
    const run = await getRun(store, id);
    const file = options.out ?? `${run.id}.audit.tar.gz`;
    const { root, status } = await writeWhole(file, async (out) => {
      await fetchOpenHistories(store, run);
      return inSnapshot(store, async (snapshot) => ({
        status: (await getRun(snapshot, id)).state,
        root: await pack(archiveFiles(snapshot, id), out),
      }));
    });
    if (options.json) return printJson({ run_id: id, status, file, root });
    print(
      `Wrote ${file}${status === "completed" ? "" : `, of a run that is ${status}`}.\nRoot digest: ${root}`,
    );
  });
}
