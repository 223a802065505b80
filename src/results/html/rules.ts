import { count, percent, points } from "../../core/figures.js";
import { BASELINE } from "../../core/optimiser.js";
import { printable } from "../../core/terminal.js";
import type {
  EditReport,
  PlaybookReport,
  RuleReport,
  TrialsReport,
} from "../../search/optimisers/playbook/report.js";
import { evidence } from "./evidence.js";
import { clipped, type Html, html, type Part } from "./markup.js";
import { pageOf } from "./paging.js";
import type { RunView, Section } from "./run-view.js";

const MOST_TASKS = 8;
const MOST_EPISODES = 3;
const FEW_REJECTED = 4;

const CAUSES: Record<string, string> = {
  invalid: "not allowed",
  repeat: "a repeat",
  no_help: "did not help",
  narrow: "helped one task at most",
  untested: "not tested",
  net_loss: "not worth it",
  redundant: "not needed",
  replaced: "replaced",
} satisfies Record<PlaybookReport["rejected"][number]["cause"], string>;

function scoreIn({ episodes, mean }: TrialsReport): string {
  return `${percent(mean)} in ${count(episodes.length, "episode")}`;
}

function firstTest({ trials }: EditReport): string | null {
  if (trials.with.mean === null) return null;
  const without = trials.without.mean === null ? "" : `, and ${scoreIn(trials.without)} without`;
  return `${scoreIn(trials.with)} with it${without}`;
}

/** Each name leads to the search, for that task's episodes. */
function taskLinks(tasks: readonly string[]): Part {
  const links = tasks.slice(0, MOST_TASKS).map((task, at) => {
    const query = new URLSearchParams({ task: printable(task) }).toString();
    return html`${at > 0 && ", "}<a href="?${query}#conversations">${clipped(task, 40)}</a>`;
  });
  return tasks.length === 0
    ? "none"
    : [links, tasks.length > MOST_TASKS && ` and ${tasks.length - MOST_TASKS} more`];
}

function episodeLinks(ids: readonly string[]): Part {
  const links = ids
    .slice(0, MOST_EPISODES)
    .map((id, at) => html`${at > 0 && ", "}<a href="#episode=${id}">${id}</a>`);
  return [links, ids.length > MOST_EPISODES && ` and ${ids.length - MOST_EPISODES} more`];
}

async function ruleCard(view: RunView, rule: RuleReport): Promise<Html> {
  const { id, text, effect, deviation, example, elsewhere, harmed } = rule;
  const fact = (name: Part, value: Part): Part => value && html`<li><small>${name}</small> ${value}</li>`;
  return html`<li class="card rule" id="rule-${id}">
    <header><span class="tag">${id}</span><h3 class="text">${text}</h3>
    <p class="effect"><b>${points(effect)}</b> <small>± ${(100 * deviation).toFixed(1)} points, estimated</small></p></header>
    <ul class="facts">${fact("First test", firstTest(rule))}
    ${fact("Likely fixed", taskLinks(rule.helped))}
    ${fact(harmed.length > 0 ? html`<span class="tag broken">Likely broke</span>` : "Likely broke", taskLinks(harmed))}
    ${fact("On other tasks", elsewhere.mean === null ? "not tried" : scoreIn(elsewhere))}
    ${fact(`Proposed in round ${rule.round}${rule.target ? `, in place of ${rule.target},` : ""} after`, episodeLinks(rule.prompted_by))}</ul>
    ${(example && (await evidence(view, example, "the rule"))) || html`<p class="aside">No task that prompted it has gone better with it.</p>`}</li>`;
}

function editLine(edit: EditReport, tag: string, reason: string): Html {
  const what = { add: "Add", replace: `Replace ${edit.target} with`, remove: `Remove ${edit.target}` }[
    edit.op
  ];
  const test = firstTest(edit);
  return html`<li id="edit-${edit.id}"><span class="tag">${edit.id}</span><div>
    <p><small>${what}</small> <span class="text">${clipped(edit.text ?? "", 1_000)}</span></p>
    <p class="aside"><span class="tag caution">${tag}</span> ${reason}.${test && ` It scored ${test}.`}
    Round ${edit.round}${edit.prompted_by.length > 0 && html`, after ${episodeLinks(edit.prompted_by)}`}.</p></div></li>`;
}

function rejectedEdits({ reader }: RunView, { rejected, removals }: PlaybookReport): Part {
  const list = { name: "rejected", anchor: "rejected", noun: "rejected edits", size: 300 };
  const { items, note } = pageOf(reader, { ...list, items: rejected });
  const causes = rejected.map(({ cause }) => CAUSES[cause] ?? cause);
  const tally = [...new Set(causes)].map(
    (cause) => `${cause}: ${causes.filter((one) => one === cause).length}`,
  );
  const open = rejected.length <= FEW_REJECTED || reader.query.has("rejected");
  const sentence = (reason: string): string =>
    reason.charAt(0).toUpperCase() + reason.slice(1).replace(/\.$/, "");
  return [
    rejected.length === 0
      ? html`<p class="aside" id="rejected">No edit was rejected.</p>`
      : html`<details class="card" id="rejected"${open && " open"}><summary><b>${count(rejected.length, "edit")} rejected</b> <small>${tally.join(" · ")}</small></summary>
        <ul class="edits">${items.map((edit) => editLine(edit, CAUSES[edit.cause] ?? edit.cause, sentence(edit.reason)))}</ul>${note}</details>`,
    removals.length > 0 &&
      html`<details class="card" id="removed"><summary><b>${count(removals.length, "rule")} removed</b></summary>
        <ul class="edits">${removals.map((edit) => editLine(edit, "removed", "The model asked for it"))}</ul></details>`,
  ];
}

/** What a playbook added to the baseline, and why each rule is trusted. */
export async function rulesSection(view: RunView): Promise<Section | null> {
  const playbook = view.result.search?.playbook;
  if (!playbook) return null;
  const rules = playbook.rules.toSorted((a, b) => b.effect - a.effect);
  const cards: Html[] = [];
  for (const rule of rules) cards.push(await ruleCard(view, rule));
  const who = view.run.winner === null ? "The leader so far" : "The winner";
  const base = html`<a href="#candidate=${playbook.base}">${playbook.base === BASELINE ? "the baseline" : playbook.base}</a>`;
  const lead =
    rules.length === 0
      ? html`No rule has ${view.run.winner === null && "yet "}earned a place after ${base}.`
      : html`${who} is ${base} with ${count(rules.length, "rule")} added. Each effect is estimated on the train tasks, ± one standard deviation. Only the sealed test measures the gain.`;
  const body = html`<p class="lead">${lead}</p>${cards.length > 0 && html`<ul class="rules">${cards}</ul>`}
    ${rejectedEdits(view, playbook)}
    ${playbook.given_up.length > 0 && html`<p class="aside" id="given-up">No edit helped ${count(playbook.given_up.length, "task")}: ${taskLinks(playbook.given_up)}.</p>`}`;
  return {
    id: "rules",
    short: "Rules",
    title: "What changed: the rules and their evidence",
    body,
    episodes: [
      ...rules.flatMap(({ example }) => (example ? [example.failed, example.passed] : [])),
      ...rules.flatMap(({ prompted_by }) => prompted_by),
    ],
    candidates: [playbook.base],
  };
}
