import { passed } from "../../core/outcome.js";
import type { EpisodeRecord } from "../../store/episodes.js";
import { type Html, html, words } from "./markup.js";

const MARKS = {
  pass: "passed",
  part: "partly passed",
  fail: "failed",
  unscored: "unscored",
  held: "on hold",
  pending: "not finished",
};

/** A grid with more rows than this fills its box, so its height is known before it is laid out. */
export const TALL_ROWS = 45;

type Mark = keyof typeof MARKS;

type Marked = Pick<EpisodeRecord, "state" | "reward">;

export function markOf({ state, reward }: Marked): Mark {
  if (state !== "done") return state;
  if (reward === null) return "unscored";
  return passed(reward) ? "pass" : reward > 0 ? "part" : "fail";
}

export function outcomeTag(episode: EpisodeRecord): Html {
  return html`<span class="tag ${markOf(episode)}">${MARKS[markOf(episode)]}</span>`;
}

/** A grid is one stop for the Tab key, and the arrow keys move among its cells. */
export function cell(episode: EpisodeRecord): Html {
  const mark = markOf(episode);
  const labels = episode.summary?.labels.map((label) => `, ${words(label)}`).join("") ?? "";
  return html`<a class="cell ${mark}" href="#episode=${episode.id}" tabindex="-1" title="${episode.id}: ${MARKS[mark]}${labels}"></a>`;
}

/** The key to the marks that these episodes have, and how to open them. */
export function cellKey(episodes: readonly Marked[]): Html {
  const used = new Set<string>(episodes.map(markOf));
  return html`<ul class="legend">${Object.entries(MARKS).map(
    ([mark, name]) => used.has(mark) && html`<li><span class="cell ${mark}"></span>${name}</li>`,
  )}<li class="hint">Each square is one episode. Click it, or use the arrow keys and Enter, to read it.</li></ul>`;
}

export function byTask(episodes: readonly EpisodeRecord[]): Map<string, EpisodeRecord[]> {
  const tasks = new Map<string, EpisodeRecord[]>();
  for (const episode of episodes.toSorted((a, b) => a.trial - b.trial)) {
    const trials = tasks.get(episode.task) ?? [];
    tasks.set(episode.task, trials);
    trials.push(episode);
  }
  return tasks;
}
