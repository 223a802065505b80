import { BASELINE } from "../../core/optimiser.js";
import { passed } from "../../core/outcome.js";
import { type EpisodeRecord, listEpisodes } from "../../store/episodes.js";
import { byTask, cell, cellKey, TALL_ROWS } from "./cells.js";
import { type Html, html, words } from "./markup.js";
import { pageOf } from "./paging.js";
import { nameOf, type RunView, type Section, sealedScores } from "./run-view.js";

const MOST_TASKS = { file: 2_500, served: 200 };
const MOST_CELLS = 10_000;

interface Row {
  task: string;
  /** Each side's trials, the baseline's first. */
  sides: EpisodeRecord[][];
  change: "broken" | "fixed" | null;
}

function urgency({ change, sides }: Row): number {
  if (change) return change === "broken" ? 0 : 1;
  return sides.at(-1)?.every(({ reward }) => passed(reward)) ? 3 : 2;
}

function side(trials: readonly EpisodeRecord[]): Html {
  const labels = new Set(trials.flatMap(({ summary }) => summary?.labels.map(words) ?? []));
  return html`<td><div><span class="cells">${trials.map(cell)}</span><small>${[...labels].join(", ")}</small></div></td>`;
}

function line({ task, sides, change }: Row, idle: ReadonlySet<string>): Html {
  // Telecom's long ids read best when they break between their parts.
  const name = task.split(/(?<=[|\]])|(?=\[)/).map((part, at) => [at > 0 && html`<wbr>`, part]);
  return html`<tr><th scope="row">${name}</th>${sides.map(side)}<td>${
    change && html`<span class="tag ${change}">${change}</span> `
  }${idle.has(task) && html`<small>doing nothing passes it</small>`}</td></tr>`;
}

/** The episodes after the freeze: a row for each task, with the winner beside the baseline. */
export async function sealedSection({ store, run, result, reader }: RunView): Promise<Section | null> {
  if (run.winner === null) return null;
  const candidates = [...new Set([BASELINE, run.winner])];
  const sheets: Map<string, EpisodeRecord[]>[] = [];
  for (const candidate of candidates) {
    sheets.push(byTask(await listEpisodes(store, run.id, { candidate, phase: "sealed" })));
  }
  const comparison = result.test?.comparison;
  const [fixed, broken] = [new Set(comparison?.fixed), new Set(comparison?.broken)];
  const rows = [...(sheets[0]?.keys() ?? [])].map(
    (task): Row => ({
      task,
      sides: sheets.map((sheet) => sheet.get(task) ?? []),
      change: broken.has(task) ? "broken" : fixed.has(task) ? "fixed" : null,
    }),
  );
  if (!rows[0]) return null;
  const [score] = sealedScores(result);
  // Rows stay where they are while their episodes are being played.
  if (score) rows.sort((a, b) => urgency(a) - urgency(b));
  const fitting = Math.max(1, Math.floor(MOST_CELLS / rows[0].sides.flat().length));
  const size = Math.min(MOST_TASKS[reader.medium], fitting);
  const { items, note } = pageOf(reader, {
    name: "tasks",
    anchor: "tasks",
    noun: "tasks",
    items: rows,
    size,
  });
  const episodes = items.flatMap(({ sides }) => sides.flat());
  const idle = new Set(score?.floor?.passed_tasks);
  const order = comparison
    ? "Tasks that the winner broke come first, then those it fixed."
    : "Failures come first.";
  const body = html`<p class="lead">${score ? order : "These episodes have not all finished, so they have no mean."}</p>
    <div class="card"><div class="grid by-task${items.some(({ task }) => task.length > 40) && " long"}${items.length > TALL_ROWS && " tall"}" tabindex="0" role="group" aria-label="Sealed episodes by task"><table>
    <thead><tr><th scope="col">Task</th>${candidates.map((id) => html`<th scope="col">${nameOf(run, id)}</th>`)}<th scope="col">${comparison ? "Change" : "Note"}</th></tr></thead>
    <tbody>${items.map((row) => line(row, idle))}</tbody></table></div>
    ${cellKey(episodes)}${note}</div>`;
  const title = run.job.kind === "run" ? "The sealed test, task by task" : "Task by task";
  return { id: "tasks", short: "Tasks", title, body, episodes: episodes.map(({ id }) => id) };
}
