import { InputError } from "../core/errors.js";
import { print } from "../core/terminal.js";
import { addEvent } from "../store/events.js";
import { withStore } from "../store/open.js";
import { changeRun, isOver, updateRun } from "../store/runs.js";

export async function pause(id: string): Promise<void> {
  await withStore((store) =>
    changeRun(store, id, async (locked, run) => {
      if (isOver(run)) throw new InputError(`The run ${id} is ${run.state}, so there is nothing to pause.`);
      if (run.paused) return;
      await updateRun(locked, id, { paused: 1 });
      await addEvent(locked, id, { kind: "paused" });
    }),
  );
  print(
    `The run ${id} is paused: calls in flight are stored, and no more begin. Go on with \`pawl resume ${id}\`.`,
  );
}
