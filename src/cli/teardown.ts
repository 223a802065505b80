import { removeLeftWorlds } from "../control/teardown.js";
import { print, tell } from "../core/terminal.js";
import { withStore } from "../store/open.js";
import { getRun } from "../store/runs.js";
import { EXIT } from "./exit.js";

export function teardown(id: string): Promise<number> {
  return withStore(async (store) => {
    const removals = await removeLeftWorlds(store, await getRun(store, id), tell);
    for (const { episode, failure } of removals) {
      print(
        failure === null
          ? `The world of ${episode} is removed.`
          : `The world of ${episode} is still there: ${failure}`,
      );
    }
    if (removals.length === 0) print(`The run ${id} has left no world behind.`);
    return removals.some(({ failure }) => failure !== null) ? EXIT.failed : EXIT.done;
  });
}
