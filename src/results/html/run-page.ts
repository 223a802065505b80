import { candidatesSection } from "./candidate-grid.js";
import type { Page } from "./document.js";
import { failuresSection } from "./failures.js";
import { instructionSection } from "./instruction.js";
import { html } from "./markup.js";
import { costSection, recordSection } from "./record.js";
import { reliabilitySection } from "./reliability.js";
import type { RunView } from "./run-view.js";
import { sealedSection } from "./sealed-grid.js";
import { searchSection } from "./search.js";
import { holdsOf, timelineSection } from "./timeline.js";
import { verdict } from "./verdict.js";

const DIALOG = html`<dialog id="detail" aria-labelledby="detail-title">
  <header><h2 id="detail-title"></h2>
  <button type="button" id="previous" aria-keyshortcuts="k">Previous <kbd>k</kbd></button>
  <button type="button" id="next" aria-keyshortcuts="j">Next <kbd>j</kbd></button>
  <button type="button" id="close">Close <kbd>Esc</kbd></button></header>
  <div id="detail-body" tabindex="0" autofocus></div></dialog>`;

export interface RunPage extends Page {
  /** What the page links to, the most wanted first. */
  episodes: string[];
  candidates: string[];
}

export async function runPage(view: RunView): Promise<RunPage> {
  const holds = holdsOf(view);
  const sections = [
    await instructionSection(view),
    await sealedSection(view),
    reliabilitySection(view),
    await failuresSection(view),
    await searchSection(view),
    await candidatesSection(view),
    await timelineSection(view),
    costSection(view),
    recordSection(view),
  ].filter((section) => section !== null);
  return {
    title: view.run.id,
    nav: html`<nav aria-label="Sections" data-leader="${view.leader}"><a href="#verdict">Verdict</a>${sections.map(
      ({ id, short }) => html`<a href="#${id}">${short}</a>`,
    )}</nav>`,
    main: [
      verdict(view, holds.markup),
      sections.map(({ id, title, body }) => html`<section id="${id}"><h2>${title}</h2>${body}</section>`),
    ],
    after: DIALOG,
    episodes: [...new Set([...holds.episodes, ...sections.flatMap(({ episodes = [] }) => episodes)])],
    candidates: [...new Set(sections.flatMap(({ candidates = [] }) => candidates))],
  };
}
