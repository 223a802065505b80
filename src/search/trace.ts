// An optimiser's round is an ordinary function. It is run from its top, answered from the store, until it
// comes to a step that the store cannot answer: that step is the work to do. The audit runs it the same way.

import type { Answer } from "../core/chat.js";
import { differOnlyInHooks } from "../core/firings.js";
import {
  type Candidate,
  type ForkTrial,
  type Played,
  partsKey,
  type Question,
  type Search,
  type Trial,
} from "../core/optimiser.js";
import { readSource } from "../episode/fork.js";
import { controlOf, type Fork, findEpisode } from "../store/episodes.js";
import { episodeId } from "../store/evaluations.js";
import { listEvents } from "../store/events.js";
import { readJournal } from "../store/journals.js";
import { isCutShort, type Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { optimiserFor } from "./optimisers/registry.js";
import { readRecord } from "./record.js";
import { lastOldRound } from "./replaced.js";

export interface ProposalSlot {
  round: number;
  slot: number;
}

/** `isFree` marks a fork that its hooks leave unchanged. */
type Listing = Trial & { fork?: Fork; isFree?: boolean };

export type RoundStep =
  | { kind: "ask"; slots: number[]; question(slot: number): Promise<Question> }
  /** `trials` are those that no earlier evaluation has listed. */
  | { kind: "play"; evaluation: string; trials: Listing[] };

/** How far a round has got. */
export interface Trace {
  /** The last may be unfinished. */
  steps: RoundStep[];
  kept: Candidate[];
  /** What became of the responses, by slot. */
  settled: Map<number, { candidate: string } | { dropped: string }>;
  /** The optimiser's next state; undefined unless the round ran to its end with nothing missing. */
  state: unknown;
}

export const emptyTrace = (): Trace => ({ steps: [], kept: [], settled: new Map(), state: undefined });

class Unfinished extends Error {}

const ENDED_FIRST = "the search ended first";
/** Stands for a response that was never asked for. An optimiser can make nothing of an overflow. */
const NO_ANSWER: Answer = { kind: "overflow", message: ENDED_FIRST };

export function proposalJournal({ round, slot }: ProposalSlot): string {
  return `propose.${round}.${slot}`;
}

export async function isClosing(store: Store, run: Run, round: number): Promise<boolean> {
  if (run.stopReason === null) return false;
  return (await listEvents(store, run.id, ["stopped"])).some(({ closing }) => closing === round);
}

/** Runs a round as far as the store can answer it. `shouldContinue` sees each step first, and can stop there. */
export async function traceRound(
  store: Store,
  run: Run,
  { round, state }: { round: number; state: unknown },
  shouldContinue: (step: RoundStep, trace: Trace) => boolean | Promise<boolean> = () => true,
): Promise<Trace> {
  const trace = emptyTrace();
  if (round <= (await lastOldRound(store, run))) return trace;
  const record = await readRecord(store, run, round);
  const known = new Map(record.candidates.map(({ id, parts }) => [partsKey(parts), id]));
  const searchable = new Set([...run.splits.train, ...run.splits.dev]);
  const unanswered = new Set<number>();
  let [asked, stages] = [0, 0];

  async function take(step: RoundStep): Promise<void> {
    trace.steps.push(step);
    if (!(await shouldContinue(step, trace))) throw new Unfinished();
  }

  /** The trials by their episodes' ids, and the rows of those that have been listed. */
  async function find(trials: readonly Listing[]) {
    const wanted = new Map(trials.map((each) => [episodeId(each.candidate, each.task, each.trial), each]));
    const rows = [];
    for (const candidate of new Set(trials.map((each) => each.candidate)))
      rows.push(await record.listed(candidate));
    return { wanted, listed: new Map(rows.flat().map((row) => [row.id, row])) };
  }

  async function forkTrial({ candidate, episode, control }: ForkTrial): Promise<Listing> {
    const source = await findEpisode(store, run.id, episode);
    const [own, stored] = [candidate, source?.candidate].map((id) =>
      record.candidates.find((each) => each.id === id),
    );
    if (
      source?.state !== "done" ||
      source.phase !== "search" ||
      !own ||
      !stored ||
      !differOnlyInHooks(own.parts, stored.parts)
    ) {
      throw new Error(
        `An optimiser may not fork ${episode} for ${candidate}. It must be a finished episode of the search, whose candidate differs only in hooks.`,
      );
    }
    const { task, trial } = source;
    const isFree = (await readSource(store, run.id, own.parts, { episode }))?.isUnchanged;
    return control
      ? {
          candidate: controlOf(candidate),
          task,
          trial,
          isFree,
          fork: { episode, controlOf: candidate, plays: stored.id },
        }
      : { candidate, task, trial, isFree, fork: { episode } };
  }

  async function playAll(trials: readonly Listing[]): Promise<Played[]> {
    const stranger = trials.find(({ task }) => !searchable.has(task));
    if (stranger)
      throw new Error(`An optimiser may not play ${stranger.task}, which is not in train or dev.`);
    const before = await find(trials);
    const fresh = [...before.wanted].flatMap(([id, trial]) => (before.listed.has(id) ? [] : trial));
    if (fresh.length > 0) {
      if (fresh.filter(({ isFree }) => !isFree).length > Math.max(0, await search.episodesLeft())) {
        throw new Error("The optimiser asked for more episodes than algorithm.max_metric_calls allows.");
      }
      const evaluation = `round-${round}.stage-${++stages}`;
      await take({ kind: "play", evaluation, trials: fresh });
      if (!(await record.pass(evaluation))) throw new Unfinished();
    }
    const { listed } = await find(trials);
    return trials.map(({ candidate, task, trial }): Played => {
      const row = listed.get(episodeId(candidate, task, trial));
      if (row?.state !== "done") throw new Unfinished();
      return { episode: row.id, candidate, task, trial, reward: row.reward };
    });
  }

  const search: Search = {
    ...record.search,

    async ask(count, question) {
      if (count === 0) return [];
      const first = asked;
      const slots = Array.from({ length: count }, () => asked++);
      await take({ kind: "ask", slots, question: (slot) => question(slot - first) });
      const responses = [];
      for (const slot of slots) {
        const [step] = (await readJournal(store, run.id, proposalJournal({ round, slot }))).steps;
        if (!step && !isCutShort(run)) throw new Unfinished();
        if (!step) unanswered.add(slot);
        responses.push({ slot, answer: step ? JSON.parse(step.reply) : NO_ANSWER });
      }
      if (slots.every((slot) => unanswered.has(slot))) {
        for (const slot of slots) search.drop(slot, ENDED_FIRST);
        throw new Unfinished();
      }
      return responses;
    },

    play: (trials) => playAll(trials.map(({ candidate, task, trial }) => ({ candidate, task, trial }))),

    async fork(forks) {
      const trials = [];
      for (const each of forks) trials.push(await forkTrial(each));
      return playAll(trials);
    },

    keep({ slot, ...made }) {
      const earlier = known.get(partsKey(made.parts));
      if (earlier !== undefined) return { id: earlier, isNew: false };
      const candidate = { id: `c${record.candidates.length}`, round, ...made, trainScore: null };
      record.candidates.push(candidate);
      trace.kept.push(candidate);
      known.set(partsKey(made.parts), candidate.id);
      if (slot !== undefined) trace.settled.set(slot, { candidate: candidate.id });
      return { id: candidate.id, isNew: true };
    },

    drop(slot, reason) {
      if (!trace.settled.has(slot))
        trace.settled.set(slot, { dropped: unanswered.has(slot) ? ENDED_FIRST : reason });
    },
  };

  try {
    const optimiser = optimiserFor(run.experiment.algorithm);
    const next = await ((await isClosing(store, run, round)) ? optimiser.close : optimiser.round)?.(
      search,
      state,
    );
    // As the store will give it back, so that the audit and the run go on from the same value.
    if (unanswered.size === 0) trace.state = JSON.parse(JSON.stringify(next));
  } catch (error) {
    if (!(error instanceof Unfinished)) throw error;
  }
  return trace;
}
