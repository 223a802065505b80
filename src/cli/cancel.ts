import { syncHistories } from "../control/histories.js";
import { withTemporal } from "../control/temporal/connect.js";
import { describeWorkflow } from "../control/workflow.js";
import { InputError } from "../core/errors.js";
import { print, tell } from "../core/terminal.js";
import { readStatus } from "../results/status.js";
import { addEvent } from "../store/events.js";
import { withStore } from "../store/open.js";
import { changeRun, getRun, updateRun } from "../store/runs.js";
import { leftWorldsText } from "./status-text.js";

export async function cancel(id: string): Promise<void> {
  const status = await withStore(async (store) => {
    // The store first: from here on no step begins, even if Temporal cannot be reached.
    const run = await changeRun(store, id, async (locked, found) => {
      if (found.state === "completed")
        throw new InputError(`The run ${id} is completed, so there is nothing to cancel.`);
      if (found.state === "cancelled") return found;
      await updateRun(locked, id, {
        state: "cancelled",
        hold: null,
        paused: 0,
        finished_at: new Date().toISOString(),
      });
      await addEvent(locked, id, { kind: "cancelled" });
      return found;
    });
    await withTemporal(tell, async (temporal) => {
      const { client } = temporal;
      const open = (await describeWorkflow(store, client, run))?.status === "RUNNING";
      // Unlike Temporal's cancellation, this needs no worker.
      if (open) await client.workflow.getHandle(id).terminate("pawl cancel");
      await syncHistories(store, temporal, id);
    });
    return readStatus(store, await getRun(store, id));
  });
  print(`The run ${id} is cancelled. What it measured stays in the store.`);
  if (status.left_worlds.length > 0) print(leftWorldsText(status));
}
