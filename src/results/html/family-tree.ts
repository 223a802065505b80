import { count, percent } from "../../core/figures.js";
import type { GepaReport } from "../../search/optimisers/gepa/gepa.js";
import type { Mutation } from "../../search/optimisers/gepa/state.js";
import { findEpisode } from "../../store/episodes.js";
import { evidence, type Pair } from "./evidence.js";
import { partCards } from "./instruction.js";
import { type Html, html, type Part } from "./markup.js";
import { pageOf } from "./paging.js";
import { type RunView, roleOf, type Section } from "./run-view.js";

const MOST_REJECTED = 300;

interface Member {
  id: string;
  /** Null for the first of a family. */
  made: Mutation | null;
  children: Member[];
  /** Itself and all that came from it. */
  size: number;
}

/** Mutations are in the order made, so a parent is met before its children. */
function familyOf(pool: GepaReport["pool"], mutations: readonly Mutation[]): Map<string, Member> {
  const members = new Map<string, Member>();
  const memberOf = (id: string, made: Mutation | null = null): Member => {
    const member = members.get(id) ?? { id, made, children: [], size: 1 };
    members.set(id, member);
    return member;
  };
  for (const made of mutations) {
    const parent = memberOf(made.parent);
    if (made.child && !members.has(made.child)) parent.children.push(memberOf(made.child, made));
  }
  for (const { candidate } of pool) memberOf(candidate);
  for (const member of [...members.values()].reverse())
    member.size += member.children.reduce((sum, { size }) => sum + size, 0);
  return members;
}

/** The task of the minibatch on which the child gained most. */
async function bestPair({ store, run }: RunView, { episodes }: Mutation): Promise<Pair | null> {
  const read = (ids: string[]) => Promise.all(ids.map((id) => findEpisode(store, run.id, id)));
  const [before, after] = [await read(episodes.parent), await read(episodes.child)];
  const pairs = after.flatMap((passed) => {
    const failed = before.find((one) => one?.task === passed?.task);
    if (passed?.reward == null || failed?.reward == null || passed.reward <= failed.reward) return [];
    return { failed: failed.id, passed: passed.id, gain: passed.reward - failed.reward };
  });
  return pairs.sort((a, b) => b.gain - a.gain)[0] ?? null;
}

function line({ run, leader }: RunView, gepa: GepaReport, { id, made }: Member): Html {
  const validated = gepa.pool.find(({ candidate }) => candidate === id);
  const role = id === leader && run.winner === null ? "Leader" : roleOf(run, id);
  const minibatch =
    made?.minibatch &&
    `; ${percent(made.minibatch.parent)} to ${percent(made.minibatch.child)} on its minibatch`;
  return html`<div class="member"><span><a href="#candidate=${id}">${id}</a>
    ${role !== "Candidate" && html`<span class="tag${id === leader && " running"}">${role.toLowerCase()}</span>`}
    ${validated ? html`<b>${percent(validated.score)}</b>` : html`<span class="tag">no better</span>`}</span>
    <small>${made && `From ${made.parent}, with a new ${made.part}, in round ${made.round}${minibatch || ""}. `}${validated && validated.leads > 0 && `Best or tied on ${count(validated.leads, "task")}.`}</small></div>`;
}

/** GEPA's candidates by descent, and the evidence for each step from the baseline to the leader. */
export async function familySection(view: RunView): Promise<Section | null> {
  const gepa = view.result.search?.gepa;
  if (!gepa || gepa.pool.length === 0) return null;
  const { items, note } = pageOf(view.reader, {
    ...{ name: "rewrites", anchor: "family", noun: "rewrites that did no better", size: MOST_REJECTED },
    items: gepa.mutations.filter(({ outcome }) => outcome === "no_better"),
  });
  const shown = new Set(items);
  const family = familyOf(
    gepa.pool,
    gepa.mutations.filter((made) => made.outcome === "accepted" || shown.has(made)),
  );
  const lineage: Member[] = [];
  for (let one = family.get(view.leader); one; one = one.made ? family.get(one.made.parent) : undefined)
    lineage.unshift(one);

  // One child goes on below its parent and the others branch off, so that a long line of descent needs no width.
  const branch = (first: Member): Html => {
    const rows: Html[] = [];
    for (let member: Member | undefined = first; member; ) {
      const weight = (child: Member): number => (lineage.includes(child) ? family.size : child.size);
      const heir: Member | undefined = member.children
        .filter(({ made }) => made?.outcome === "accepted")
        .sort((a, b) => weight(b) - weight(a))[0];
      const kind = lineage.includes(member) ? "lineage" : member.made?.outcome;
      const others = member.children.filter((child) => child !== heir).map(branch);
      rows.push(html`<li id="member-${member.id}" class="${kind}">${line(view, gepa, member)}${others}</li>`);
      member = heir;
    }
    return html`<ol class="tree">${rows}</ol>`;
  };

  const steps: Part[] = [];
  const episodes: string[] = [];
  for (const { id, made } of lineage) {
    const pair = made && (await bestPair(view, made));
    if (!made) continue;
    if (pair) episodes.push(pair.failed, pair.passed);
    steps.push(html`<li class="card rule" id="step-${id}"><h3><a href="#candidate=${id}">${id}</a> rewrote <code>${made.part}</code></h3>
      ${await partCards(view.store, view.run, id, made.parent, true)}
      ${pair && (await evidence(view, pair, "the rewrite"))}</li>`);
  }
  const childless = gepa.mutations.filter(({ outcome }) => outcome !== "accepted" && outcome !== "no_better");
  const body = html`<p class="lead">Each candidate rewrites one part of its parent. One that does better on a few train tasks, its minibatch, is then scored on all of ${gepa.validated_on}. A name opens its changes.</p>
    <div class="card"><div class="family">${[...family.values()].filter(({ made }) => !made).map(branch)}</div>${note}
    ${childless.length > 0 && html`<p class="aside">${count(childless.length, "attempt")} gave no new candidate: the parent passed its minibatch, or the rewrite was unreadable or a repeat.</p>`}</div>
    ${steps.length > 0 && html`<ul class="rules" aria-label="The steps from the baseline">${steps}</ul>`}`;
  return {
    id: "family",
    short: "Family tree",
    title: "What changed: the family tree",
    body,
    episodes,
    candidates: [...lineage.map(({ id }) => id), ...family.keys()],
  };
}
