import { count, dollars } from "../../core/figures.js";
import type { Outcome } from "../../core/outcome.js";
import { turnsSoFar } from "../../episode/turns-so-far.js";
import { type EpisodeRecord, findEpisode, findOutcome } from "../../store/episodes.js";
import { findJournal, readJournal } from "../../store/journals.js";
import { isOver, type Run } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { total } from "../result-cost.js";
import { showHold } from "../status.js";
import { outcomeTag } from "./cells.js";
import { conversation, fitted } from "./conversation.js";
import type { Medium } from "./document.js";
import { indented } from "./json-layout.js";
import { type Html, html, prose, words } from "./markup.js";
import { nameOf } from "./run-view.js";

const ENDINGS: Partial<Record<Outcome["termination"], string>> = {
  user_stop: "ended by the customer",
  agent_stop: "ended by the agent",
};

function breakdown({ reason, checks, labels, unchecked, breakdown: own }: Outcome, medium: Medium): Html {
  const firstFailed = checks.find(({ passed }) => !passed);
  const line = (tag: Html, name: string, evidence: string, open = false): Html =>
    evidence
      ? html`<li><details${open && " open"}><summary>${tag} ${name} <span class="evidence">${evidence.slice(0, 120)}</span></summary><div class="text evidence">${fitted(evidence, medium)}</div></details></li>`
      : html`<li class="bare">${tag} ${name}</li>`;
  const kinds = [...new Set(labels.map(({ kind }) => kind))];
  const seen = (kind: string): string =>
    labels.flatMap((label) => (label.kind === kind ? label.detail : [])).join("\n");
  const verdict = (passed: boolean): Html =>
    passed ? html`<span class="tag pass">passed</span>` : html`<span class="tag fail">failed</span>`;
  return html`<div class="breakdown">${reason && html`<p class="text">${fitted(reason, medium)}</p>`}
    <ul>${checks.map((check) => line(verdict(check.passed), check.name, check.evidence, check === firstFailed))}
    ${kinds.map((kind) => line(html`<span class="tag caution">${words(kind)}</span>`, "", seen(kind)))}</ul>
    ${unchecked.length > 0 && html`<p class="aside">Not checked: ${unchecked.join("; ")}.</p>`}
    ${own != null && html`<details class="aside"><summary>The engine's own record</summary><div class="text evidence">${fitted(JSON.stringify(own), medium, indented)}</div></details>`}</div>`;
}

function finished({ summary, origin }: EpisodeRecord, outcome: Outcome, medium: Medium): Html {
  const usage = Object.values(summary?.usage ?? {});
  const writes = outcome.transcript.filter((turn) => turn.from === "tool" && turn.write).length;
  const facts = [
    outcome.reward === null ? "no reward" : `reward ${outcome.reward}`,
    ENDINGS[outcome.termination] ?? words(outcome.termination),
    count(writes, "write"),
    `cost ${dollars(summary ? total(usage.map(({ costUsd }) => costUsd)) : null)}`,
    ...(origin ? [`played in ${origin}`] : []),
  ];
  return html`<div><p class="aside">${facts.join(" · ")}</p>${breakdown(outcome, medium)}</div>${conversation(outcome.transcript, medium)}`;
}

async function unfinished(
  store: Store,
  run: Run,
  { id, hold }: EpisodeRecord,
  medium: Medium,
): Promise<Html> {
  const journal = await findJournal(store, run.id, id);
  const recorded = await readJournal(store, run.id, id);
  const steps = recorded.steps.filter(({ restart }) => restart === journal?.restart);
  const shown = hold && showHold(hold, run.id, id);
  return html`<div><p class="aside">${steps.length === 0 ? "No step has been recorded." : `Its journal so far: ${count(steps.length, "step")}.`}</p>
    ${shown && html`<div class="breakdown"><p class="text">${shown.message}</p>${!isOver(run) && html`<p class="text">${prose(shown.way_out)}</p>`}</div>`}
    </div>${conversation(turnsSoFar({ steps, sends: recorded.sends }), medium)}`;
}

/** What a cell opens: the reward's breakdown and the conversation. */
export async function episodeDetail(
  store: Store,
  run: Run,
  id: string,
  medium: Medium,
): Promise<Html | null> {
  const episode = await findEpisode(store, run.id, id);
  if (!episode) return null;
  const outcome = episode.state === "done" ? await findOutcome(store, run.id, id) : null;
  return html`<article class="episode" data-title="Task ${episode.task}">
    <h3>${nameOf(run, episode.candidate)} ${outcomeTag(episode)} <small>${episode.split}, trial ${episode.trial} · ${id}</small></h3>
    ${outcome ? finished(episode, outcome, medium) : await unfinished(store, run, episode, medium)}</article>`;
}
