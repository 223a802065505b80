import { count } from "../../core/figures.js";
import type { Outcome } from "../../core/outcome.js";
import { type EpisodeRecord, findEpisode, findOutcome } from "../../store/episodes.js";
import { reasonsOf } from "./breakdown.js";
import { outcomeTag } from "./cells.js";
import { clipped, type Html, html, type Part } from "./markup.js";
import type { RunView } from "./run-view.js";

const LONGEST = { opening: 260, reason: 220 };
const MOST = { reasons: 2, tools: 12 };

/** Two episodes of one task: before a change, and with it. */
export interface Pair {
  failed: string;
  passed: string;
}

export function pairLink({ failed, passed }: Pair, text: Part): Html {
  return html`<a href="#episode=${passed}&amp;beside=${failed}">${text}</a>`;
}

/** The agent's calls in order, with a run of one tool as one. */
function steps({ transcript }: Outcome): Html {
  const calls = transcript.flatMap((turn) => (turn.from === "tool" && turn.caller === "agent" ? turn : []));
  const starts = calls.flatMap(({ name, error }, at) =>
    name === calls[at - 1]?.name && error === calls[at - 1]?.error ? [] : at,
  );
  const items = starts.map((start, at) => {
    const call = calls[start];
    const times = (starts[at + 1] ?? calls.length) - start;
    return html`<li class="${call?.error ? "error" : call?.write && "write"}">${call?.name}${times > 1 && ` × ${times}`}${call?.error && " (error)"}</li>`;
  });
  if (items.length === 0) return html`<p class="aside">It called no tool.</p>`;
  const earlier = items.length - MOST.tools;
  return html`<ol class="steps" aria-label="The tools that it called">${earlier > 0 && html`<li>${earlier} more</li>`}${items.slice(-MOST.tools)}</ol>`;
}

/** What the agent told the customer once its last tool had answered. */
function answer({ transcript }: Outcome): Part {
  const later = transcript.slice(transcript.findLastIndex(({ from }) => from === "tool") + 1);
  const told = later.flatMap((turn) => (turn.from === "agent" && turn.text) || []);
  const text = later.length < transcript.length ? told[0] : told.at(-1);
  return text && html`<p class="agent"><q class="text">${clipped(text, LONGEST.opening)}</q></p>`;
}

function side(title: string, episode: EpisodeRecord, outcome: Outcome): Html {
  const reasons = reasonsOf(outcome);
  const rest = reasons.length - MOST.reasons;
  return html`<div><h4>${title} ${outcomeTag(episode)} <small>${episode.id}</small></h4>${steps(outcome)}${answer(outcome)}
    ${reasons.slice(0, MOST.reasons).map(([kind, reason]) => html`<p class="text reason"><span class="tag caution">${kind}</span> ${clipped(reason, LONGEST.reason)}</p>`)}
    ${rest > 0 && html`<p class="aside">And ${count(rest, "more finding")}.</p>`}
    ${reasons.length === 0 && outcome.checks.length > 0 && outcome.checks.every(({ passed }) => passed) && html`<p class="reason">Every check passed.</p>`}</div>`;
}

/** A failed conversation beside the same task going better, in brief, with a link to both in full. */
export async function evidence({ store, run }: RunView, pair: Pair, change: string): Promise<Part> {
  const read = async (id: string) => {
    const [episode, outcome] = [await findEpisode(store, run.id, id), await findOutcome(store, run.id, id)];
    return episode && outcome && { episode, outcome };
  };
  const [before, after] = [await read(pair.failed), await read(pair.passed)];
  if (!before || !after) return null;
  const [opening] = before.outcome.transcript.flatMap(
    (turn) => (turn.from === "customer" && turn.text) || [],
  );
  return html`<div class="pair"><p class="asked"><small>Task ${clipped(before.episode.task, 60)}</small> ${opening && html`<q class="text">${clipped(opening, LONGEST.opening)}</q>`}</p>
    ${side(`Without ${change}`, before.episode, before.outcome)}${side(`With ${change}`, after.episode, after.outcome)}
    <p>${pairLink(pair, "Read both conversations")}</p></div>`;
}
