import { count, percent } from "../../core/figures.js";
import { BASELINE } from "../../core/optimiser.js";
import { listEvents } from "../../store/events.js";
import type { CandidateResult, Search } from "../result.js";
import { STOPPED_BECAUSE, sizeOf } from "../summary.js";
import { type Chart, chart, legend, type Point } from "./chart.js";
import { intervals } from "./intervals.js";
import { type Html, html, type Part, whole } from "./markup.js";
import { pageOf } from "./paging.js";
import { nameOf, type RunView, type Section, toneOf } from "./run-view.js";

interface Scored {
  id: string;
  round: number;
  score: number;
}

/** `reached` is where each closed round ends on the x axis. */
function scoreChart(
  { run, result }: RunView,
  scored: readonly Scored[],
  reached: readonly number[],
  { title, ...x }: Pick<Chart["x"], "label" | "whole" | "format"> & { title: string },
): Html {
  const to = reached.at(-1) ?? 0;
  const level = (kind: string, share: number | null | undefined): Chart["lines"] =>
    share == null ? [] : [{ kind, points: [0, to].map((at): Point => [at, share]) }];
  const steps: Point[] = [];
  for (const { round, score } of scored) {
    const [at, best] = [reached[round] ?? to, steps.at(-1)?.[1] ?? score];
    if (steps.length === 0 || score > best) steps.push([at, best], [at, score]);
  }
  const best = steps.at(-1)?.[1] ?? 0;
  // Candidates that tie in one round share a dot, and the winner's is drawn last.
  const stacks = new Map<string, Scored[]>();
  for (const one of scored.toSorted((a, b) => Number(a.id === run.winner) - Number(b.id === run.winner))) {
    const key = one.id === run.winner ? "winner" : `${one.round} ${one.score}`;
    stacks.set(key, [...(stacks.get(key) ?? []), one]);
  }
  const train = result.search?.train.baseline;
  return chart({
    title,
    summary: `${title}: the best went from ${percent(scored[0]?.score ?? null)} to ${percent(best)}.`,
    x: { ...x, from: 0, to },
    lines: [
      ...level("floor-line", train?.floor?.mean_reward),
      ...level("baseline dashed", train?.mean_reward),
      { kind: "winner", points: [...steps, [to, best]] },
    ],
    dots: [...stacks].flatMap(([key, stack]) =>
      stack.slice(0, 1).map(({ id, round, score }) => ({
        kind: key === "winner" ? "winner frozen" : scored.length > 200 ? "candidate crowd" : "candidate",
        at: [reached[round] ?? to, score] as const,
        title: `${stack.map((one) => one.id).join(", ")}: ${percent(score)}, round ${round}`,
        href: `#candidate=${id}`,
      })),
    ),
  });
}

async function charts(view: RunView, search: Search, candidates: readonly CandidateResult[]): Promise<Part> {
  // Only a candidate that played all of train has a score.
  const scored = candidates.flatMap(({ id, round, train_score: score }) =>
    score === null ? [] : [{ id, round, score }],
  );
  if (scored.length === 0) return null;
  const closed = await listEvents(view.store, view.run.id, ["round"]);
  const rounds = Array.from({ length: search.rounds + 1 }, (_, round) => round);
  const spend = closed.flatMap(({ spentUsd }) => spentUsd ?? []);
  const priced = spend.length >= rounds.length && spend.some((usd) => usd > 0);
  const played = rounds.map((round) =>
    candidates.reduce((sum, one) => sum + (one.round <= round ? one.train_episodes : 0), 0),
  );
  const byEffort = priced
    ? scoreChart(view, scored, spend, {
        title: "Train score by spend",
        label: "spent",
        whole: false,
        format: (usd) =>
          `$${usd.toLocaleString("en-GB", { minimumFractionDigits: Number.isInteger(usd) ? 0 : 2, maximumFractionDigits: 6 })}`,
      })
    : scoreChart(view, scored, played, {
        title: `Train score by episodes played, since the cost is ${view.result.cost_usd === 0 ? "zero" : "unknown"}`,
        label: "episodes",
        whole: true,
        format: whole,
      });
  return html`<div class="card" id="charts"><div class="halves">
    ${scoreChart(view, scored, rounds, { title: "Train score by round", label: "round", whole: true, format: whole })}
    ${byEffort}</div>
    ${legend([
      { kind: "candidate", name: "candidate", shape: "dot" },
      view.run.winner !== null && { kind: "winner frozen", name: "winner", shape: "dot" },
      { kind: "winner", name: "best so far", shape: "line" },
      { kind: "baseline dashed", name: "baseline", shape: "line" },
      search.train.baseline?.floor && { kind: "floor-line", name: "doing nothing", shape: "line" },
    ])}</div>`;
}

function choice({ run }: RunView, { finals, train }: Search): Part {
  const chosen = train.selected && run.winner && run.winner !== BASELINE && { [run.winner]: train.selected };
  const scores =
    finals?.scores ?? (chosen && train.baseline ? { ...chosen, [BASELINE]: train.baseline } : {});
  const rows = Object.entries(scores)
    .toSorted(([, a], [, b]) => (b.mean_reward ?? 0) - (a.mean_reward ?? 0))
    .map(([id, score]) => ({
      name: html`<a href="#candidate=${id}">${nameOf(run, id)}</a>`,
      tone: id === run.winner ? toneOf(run, id) : "baseline",
      score,
    }));
  const [first] = rows;
  if (!first) return null;
  return html`<div class="card" id="choice">
    <h3>${finals ? `Finals on ${finals.split}` : "On train"} <small>${sizeOf(first.score)}; these scores chose the winner, so they flatter it</small></h3>
    ${intervals(rows)}</div>`;
}

function dropped({ reader }: RunView, search: Search): Part {
  if (search.dropped.length === 0) return null;
  const list = { name: "dropped", anchor: "dropped", noun: "dropped proposals", size: 200 };
  const { items, note } = pageOf(reader, { ...list, items: search.dropped });
  return html`<details id="dropped"${reader.query.has("dropped") && " open"}><summary>${count(search.dropped.length, "proposal")} gave no candidate</summary>
    <ul>${items.map(({ round, reason }) => html`<li>Round ${round}: ${reason}</li>`)}</ul>${note}</details>`;
}

export async function searchSection(view: RunView): Promise<Section | null> {
  const { search, candidates = [] } = view.result;
  if (!search) return null;
  const partial = candidates.filter((one) => one.train_score === null && one.round <= search.rounds).length;
  const raced = search.selection === "race" ? ", raced" : "";
  const body = html`<p class="lead">${count(candidates.length - 1, "candidate")} in ${count(search.rounds, "closed round")}${raced}.
    ${search.stop_reason && `The search stopped because ${STOPPED_BECAUSE[search.stop_reason]}.`}
    ${partial > 0 && view.run.closedRound !== null && `${whole(partial)} stopped early, with no train score to draw.`}</p>
    ${await charts(view, search, candidates)}${choice(view, search)}${dropped(view, search)}`;
  return { id: "search", short: "Search", title: "The search", body };
}
