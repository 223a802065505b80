import { count, percent } from "../../core/figures.js";
import { BASELINE } from "../../core/optimiser.js";
import { findCandidate } from "../../store/candidates.js";
import type { Run } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { type Change, changesBetween } from "./diff.js";
import { type Html, html, type Part } from "./markup.js";
import { nameOf, type RunView, type Section } from "./run-view.js";

function marked({ kind, text }: Change, at: number, all: readonly Change[]): Part {
  if (kind === "same") return text;
  if (kind === "added") return html`<ins>${text}</ins>`;
  const rewritten = all[at + 1]?.kind === "added" && /\n./.test(text) && !text.endsWith("\n");
  return html`<del>${text}</del>${rewritten && html`<br>`}`;
}

async function instructionCards(store: Store, run: Run, id: string): Promise<Html> {
  const text = (await findCandidate(store, run.id, id))?.parts.instruction ?? "";
  const own = html`<div class="card"><h3>${nameOf(run, id)} <small>${count(text.length, "character")}</small></h3>
    <div class="text instruction">${text}</div></div>`;
  if (id === BASELINE) return own;
  const baseline = (await findCandidate(store, run.id, BASELINE))?.parts.instruction ?? "";
  return html`<div class="halves">${own}
    <div class="card"><h3>Changes from <a href="#candidate=${BASELINE}">the baseline</a> <small><del>removed</del> <ins>added</ins></small></h3>
    <div class="text diff">${changesBetween(baseline, text).map(marked)}</div></div></div>`;
}

export async function instructionSection({ store, run, leader }: RunView): Promise<Section> {
  const chosen = run.winner === null ? "The best instruction so far" : "The winning instruction";
  return {
    id: "instruction",
    short: "Instruction",
    title: run.job.kind === "eval" ? "The instruction" : chosen,
    body: await instructionCards(store, run, leader),
    candidates: [leader, BASELINE],
  };
}

/** What a candidate's name opens. */
export async function candidateDetail(store: Store, run: Run, id: string): Promise<Html | null> {
  const candidate = await findCandidate(store, run.id, id);
  if (!candidate) return null;
  const score =
    candidate.trainScore === null
      ? "It has not played all of train, so it has no train score."
      : `It scored ${percent(candidate.trainScore)} on ${count(run.splits.train.length, "train task")}.`;
  return html`<article class="candidate-detail" data-title="${nameOf(run, id)}">
    <p class="lead">${candidate.round > 0 && `Proposed in round ${candidate.round}.`} ${score}</p>
    ${await instructionCards(store, run, id)}</article>`;
}
