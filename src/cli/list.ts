import { homeDir } from "../core/paths.js";
import { print, printJson, table } from "../core/terminal.js";
import { readStatus, STATE_WORDS } from "../results/status.js";
import { withStore } from "../store/open.js";
import { listRuns } from "../store/runs.js";
import { episodesText, phaseText, spendText } from "./status-text.js";

export async function list(options: { json?: boolean }): Promise<void> {
  const runs = await withStore(async (store) =>
    Promise.all((await listRuns(store)).map((run) => readStatus(store, run))),
  );
  if (options.json) return printJson(runs);
  if (runs.length === 0) return print(`There are no runs in ${homeDir()} yet. \`pawl demo\` makes one.`);
  const rows = runs.map((run) => [
    run.run_id,
    run.benchmark,
    STATE_WORDS[run.status],
    phaseText(run),
    episodesText(run),
    spendText(run),
    run.created_at.slice(0, 16).replace("T", " "),
  ]);
  print(table([["run", "benchmark", "status", "phase", "done", "spent", "started (UTC)"], ...rows]));
}
