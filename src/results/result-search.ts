import { BASELINE } from "../core/optimiser.js";
import { selectionFor } from "../search/optimisers/opro/selections.js";
import { quoteFinder } from "../search/optimisers/quotes.js";
import { finalsGrid, searchSize } from "../search/stages.js";
import { listCandidates } from "../store/candidates.js";
import { eachEpisode, IDLE } from "../store/episodes.js";
import { findEvaluation } from "../store/evaluations.js";
import type { Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { estimateOf, type Idle, readEpisodesByTask } from "./result-score.js";
import type { CandidateResult, Estimate, Result, Search } from "./result-types.js";

export interface Counts {
  episodes: Result["episodes"];
  train: Map<string, { done: number; unscored: number }>;
}

/** The one pass over all of a run's episodes. It keeps a few counters for each candidate, and no episode. */
export async function countEpisodes(store: Store, runId: string): Promise<Counts> {
  const episodes = { done: 0, inherited: 0, unscored: 0, unreadable_verdicts: 0 };
  const counts: Counts = { episodes, train: new Map() };
  for await (const { candidate, phase, state, reward, origin, summary } of eachEpisode(store, runId)) {
    if (candidate === IDLE || state !== "done") continue;
    const unscored = Number(reward === null);
    episodes.done++;
    episodes.inherited += Number(origin !== null);
    episodes.unscored += unscored;
    episodes.unreadable_verdicts += summary?.unreadableVerdicts ?? 0;
    if (phase === "search") {
      const before = counts.train.get(candidate) ?? { done: 0, unscored: 0 };
      counts.train.set(candidate, { done: before.done + 1, unscored: before.unscored + unscored });
    }
  }
  return counts;
}

export async function readCandidates(store: Store, run: Run, counts: Counts): Promise<CandidateResult[]> {
  const quotesIn = quoteFinder(run.trainIdentifiers);
  return (await listCandidates(store, run.id)).map(({ id, round, instruction, trainScore }) => ({
    id,
    round,
    instruction,
    train_score: trainScore,
    train_episodes: counts.train.get(id)?.done ?? 0,
    train_unscored: counts.train.get(id)?.unscored ?? 0,
    quotes: quotesIn(instruction),
  }));
}

/** The finals that picked the winner. Finals episodes inherited with `--from` may belong to other finals. */
async function readFinals(
  store: Store,
  run: Run,
  candidates: readonly CandidateResult[],
  idle: Idle,
): Promise<Search["finals"]> {
  if (!(await findEvaluation(store, run.id, "finals"))) return null;
  // Finalists go by train score alone, so all of train can stand as one task, and no episode is read.
  const means = new Map(
    candidates.map(({ id, train_score }) => [
      id,
      new Map(train_score === null ? [] : [["train", train_score]]),
    ]),
  );
  const { selection, seed } = run.experiment.algorithm;
  const finals = selectionFor(selection).finals({ tasks: ["train"], means, seed }, searchSize(run));
  if (!finals) return null;
  const { split, tasks, trials } = finalsGrid(run, finals);
  const scores: Record<string, Estimate> = {};
  for (const candidate of finals.candidates) {
    const byTask = await readEpisodesByTask(store, run.id, { candidate, phase: "finals", trials }, tasks);
    if (!byTask) return null;
    scores[candidate] = estimateOf(byTask, idle);
  }
  return { split, scores };
}

export async function readSearch(
  store: Store,
  run: Run,
  candidates: readonly CandidateResult[],
  idle: Idle,
): Promise<Search> {
  const onTrain = async (candidate: string | null): Promise<Estimate | null> => {
    const byTask =
      candidate &&
      (await readEpisodesByTask(store, run.id, { candidate, phase: "search" }, run.splits.train));
    return byTask ? estimateOf(byTask, idle) : null;
  };
  const proposals = await store
    .selectFrom("proposals")
    .select(["round", "slot", "dropped"])
    .where("run_id", "=", run.id)
    .orderBy("round")
    .orderBy("slot")
    .execute();
  return {
    selection: run.experiment.algorithm.selection,
    rounds: run.closedRound ?? 0,
    stop_reason: run.stopReason,
    dropped: proposals.flatMap(({ dropped, ...at }) =>
      dropped === null ? [] : [{ ...at, reason: dropped }],
    ),
    train: { baseline: await onTrain(BASELINE), selected: await onTrain(run.winner) },
    finals: await readFinals(store, run, candidates, idle),
  };
}
