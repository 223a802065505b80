import { draftRun, freeRunId, makeOutputFolder, storeRun } from "../control/launch.js";
import { withParts } from "../control/parts.js";
import { standingText } from "../control/plan.js";
import { type Prepared, sizeWarning } from "../control/prepare.js";
import { print, tell } from "../core/terminal.js";
import { withStore } from "../store/open.js";
import { confirm } from "./confirm.js";
import { announce, detach } from "./detach.js";
import { EXIT } from "./exit.js";
import { runInForeground } from "./foreground.js";
import type { RunFlags } from "./run-flags.js";

async function confirmSize(prepared: Prepared): Promise<void> {
  const size = sizeWarning(prepared);
  if (size)
    await confirm(
      size,
      "Start it?",
      "Set run.budget.usd or run.budget.tokens, or pass --yes. --plan estimates the cost.",
    );
}

/** Starts a prepared experiment, or with `--check-only` readies everything that starting it would. */
export async function start(prepared: Prepared, options: RunFlags): Promise<number> {
  const { experiment, provider, layout } = prepared;
  const checking = options.checkOnly || options.ping || options.checkReplay;
  if (!checking && !options.yes) await confirmSize(prepared);
  makeOutputFolder(experiment.run.outputDir);

  return withStore(async (store) => {
    const id = await freeRunId(store, prepared, options.runId);
    const open = () => provider.open(experiment, { purpose: "run", log: tell });
    return withParts(tell, open, async ({ benchmark, temporal }) => {
      const draft = await draftRun(store, id, prepared, benchmark, options);
      const sizes = Object.entries(layout.splits)
        .map(([split, tasks]) => `${split}=${tasks.length}`)
        .join(", ");
      const standing = standingText(prepared, draft.spec.unofficial, draft.baseline);
      if (checking) {
        tell(standing);
        if (options.ping) await (await import("./ping.js")).ping(draft, benchmark);
        if (options.checkReplay)
          return (await import("./check-replay.js")).showReplayCheck(draft, benchmark, options.json);
        print(`Ready: ${sizes}`);
        return EXIT.done;
      }
      const run = await storeRun(store, draft);
      tell(`Run ${id} on ${run.provenance.benchmark}: ${sizes}.\n${standing}`);
      if (options.worker === false) {
        announce(run, options.json, "waits for a `pawl worker`.");
        return EXIT.done;
      }
      if (!options.detach) return runInForeground({ store, temporal, run, benchmark, json: options.json });
      await benchmark.close();
      return detach(run, [], options.json);
    });
  });
}
