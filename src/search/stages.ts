import { digest } from "../core/digest.js";
import type { Experiment, Split } from "../core/experiment.js";
import { BASELINE } from "../core/optimiser.js";
import type { Means } from "../core/outcome.js";
import { seedFor } from "../core/seeded.js";
import { type Candidate, findCandidate, listCandidates } from "../store/candidates.js";
import { IDLE } from "../store/episodes.js";
import { addEvaluation, findEvaluation, type Grid, readMeans } from "../store/evaluations.js";
import { addEvent } from "../store/events.js";
import { recordOpenings } from "../store/openings.js";
import { changeRun, type Run, updateRun } from "../store/runs.js";
import type { EvaluationsTable, Store } from "../store/tables.js";
import { bestFirst } from "./optimisers/opro/ranking.js";
import type { Finals, ScoreTable, Selection, SelectionSize } from "./optimisers/opro/selection.js";
import { selectionFor } from "./optimisers/opro/selections.js";

export const BASELINE_EVALUATION = "baseline";
const SPLITS: readonly Split[] = ["train", "dev", "test"];

export function trialsFrom(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

/** The search was ended in mid-course: none of its episodes begins any more, and there are no finals. */
export function isCutShort(run: Run): boolean {
  return run.finishing || run.stopReason === "budget_mid_round";
}

/** A run that searches on from another begins at round 1 again, and must not draw what that one drew. */
export function algorithmOf({ experiment: { algorithm }, from }: Run): Experiment["algorithm"] {
  return from ? { ...algorithm, seed: seedFor("from", algorithm.seed, from.run) } : algorithm;
}

export function searchSize({ experiment, splits }: Run): SelectionSize {
  const { rounds, candidatesPerRound } = experiment.algorithm;
  const { trials } = experiment.benchmark;
  return { rounds, candidatesPerRound, trials, trainTasks: splits.train.length, devTasks: splits.dev.length };
}

export function trainMeans(store: Store, run: Run, candidates: readonly string[]): Promise<Means> {
  return readMeans(store, run.id, {
    phase: "search",
    candidates,
    trials: trialsFrom(0, run.experiment.benchmark.trials),
  });
}

/** The fully scored candidates, the best first. A tie keeps the earlier one. */
export function byTrainScore(candidates: readonly Candidate[]): Candidate[] {
  return bestFirst(
    candidates.flatMap((each) => (each.trainScore === null ? [] : { ...each, score: each.trainScore })),
  );
}

async function readField(store: Store, run: Run, candidates?: readonly Candidate[]): Promise<ScoreTable> {
  const ids = (candidates ?? (await listCandidates(store, run.id))).map((candidate) => candidate.id);
  return {
    tasks: run.splits.train,
    means: await trainMeans(store, run, ids),
    seed: algorithmOf(run).seed,
  };
}

/** Those whom a stage looks at. Reading all, in every round, would grow with the square of the rounds. */
function inSight(
  all: readonly Candidate[],
  round: number,
  { best, latest }: Selection["looksBack"],
): Candidate[] {
  const earlier = all.filter((candidate) => candidate.round < round);
  const seen = [
    ...byTrainScore(earlier).slice(0, best),
    ...earlier.slice(Math.max(0, earlier.length - latest)),
  ];
  return all.filter((candidate) => candidate.round === round || seen.some(({ id }) => id === candidate.id));
}

function withFloor(grid: Grid): Grid[] {
  return [grid, { ...grid, candidates: [IDLE], trials: [0] }];
}

/** Finals run on dev if there is one, and otherwise on train trials that the search did not use. */
export function finalsGrid({ experiment, splits }: Pick<Run, "experiment" | "splits">, finals: Finals): Grid {
  const split = splits.dev.length > 0 ? "dev" : "train";
  const trials = trialsFrom(split === "dev" ? 0 : experiment.benchmark.trials, finals.trials);
  return { candidates: finals.candidates, tasks: splits[split], trials, split };
}

/** Lists an evaluation once. Its id, or null when there is none to run. */
function listOnce(
  store: Store,
  evaluation: EvaluationsTable,
  plan: (store: Store, run: Run) => Promise<Grid[] | null>,
): Promise<string | null> {
  return changeRun(store, evaluation.run_id, async (locked, run) => {
    if (await findEvaluation(locked, run.id, evaluation.id)) return evaluation.id;
    const grids = await plan(locked, run);
    if (grids) await addEvaluation(locked, evaluation, grids);
    return grids && evaluation.id;
  });
}

/** A round's stage number `index`. Round 0 has one: the baseline on all of train. */
export function listStage(store: Store, runId: string, round: number, index: number): Promise<string | null> {
  const id = round === 0 && index === 0 ? BASELINE_EVALUATION : `round-${round}.stage-${index + 1}`;
  return listOnce(store, { run_id: runId, id, phase: "search", round }, async (locked, run) => {
    const onTrain = { trials: trialsFrom(0, run.experiment.benchmark.trials), split: "train" } as const;
    if (round === 0)
      return index > 0 ? null : withFloor({ ...onTrain, candidates: [BASELINE], tasks: run.splits.train });
    const candidates = await listCandidates(locked, runId);
    const entrants = candidates.filter((c) => c.round === round).map((c) => c.id);
    if (isCutShort(run) || entrants.length === 0) return null;
    const selection = selectionFor(run.experiment.algorithm.selection);
    const field = await readField(locked, run, inSight(candidates, round, selection.looksBack));
    const stage = selection.stage(field, { number: round, entrants }, index);
    return stage && [{ ...onTrain, ...stage }];
  });
}

export function listFinals(store: Store, runId: string): Promise<string | null> {
  return listOnce(
    store,
    { run_id: runId, id: "finals", phase: "finals", round: null },
    async (locked, run) => {
      if (run.job.kind === "eval" || isCutShort(run)) return null;
      const finals = selectionFor(run.experiment.algorithm.selection).finals(
        await readField(locked, run),
        searchSize(run),
      );
      return finals && withFloor(finalsGrid(run, finals));
    },
  );
}

async function pickWinner(store: Store, run: Run): Promise<string> {
  if (run.job.kind === "eval") return BASELINE;
  const selection = selectionFor(run.experiment.algorithm.selection);
  const field = await readField(store, run);
  const finals = (await findEvaluation(store, run.id, "finals")) && selection.finals(field, searchSize(run));
  if (!finals) return selection.winner(field, new Map());
  const grid = finalsGrid(run, finals);
  const means = await readMeans(store, run.id, { ...grid, phase: "finals" });
  const finished = [...means.values()].every((tasks) => tasks.size === grid.tasks.length);
  return selection.winner(field, finished ? means : new Map());
}

export interface Frozen {
  winner: string;
  instructionDigest: string;
}

/** Records the winner, once and for good, which opens the seal. */
export function freezeWinner(store: Store, runId: string): Promise<Frozen> {
  return changeRun(store, runId, async (locked, run) => {
    const winner = run.winner ?? (await pickWinner(locked, run));
    if (run.winner === null) {
      await updateRun(locked, runId, { winner, frozen_at: new Date().toISOString() });
      await addEvent(locked, runId, { kind: "freeze", winner });
    }
    const instruction = (await findCandidate(locked, runId, winner))?.instruction ?? "";
    return { winner, instructionDigest: digest(instruction) };
  });
}

function sealedGrids({ job, splits, winner, experiment }: Run): Grid[] {
  if (job.kind === "run") {
    const candidates = [...new Set([winner ?? BASELINE, BASELINE])];
    return [
      {
        candidates,
        tasks: splits.test,
        trials: trialsFrom(0, experiment.benchmark.testTrials),
        split: "test",
      },
    ];
  }
  const trials = trialsFrom(0, experiment.benchmark.trials);
  const chosen = job.split === "all" ? SPLITS : [job.split];
  return chosen.map((split) => ({ candidates: [BASELINE], tasks: splits[split], trials, split }));
}

/** Lists what runs after the freeze: the test, or all of an `eval`. The store refuses it before then. */
export async function listSealed(store: Store, runId: string): Promise<string> {
  const id = "sealed";
  await listOnce(store, { run_id: runId, id, phase: "sealed", round: null }, async (locked, run) => {
    const grids = sealedGrids(run);
    const opened = grids.flatMap(({ tasks, split }) =>
      tasks.filter((task) => split === "test" || run.nativeTest.includes(task)),
    );
    await recordOpenings(locked, runId, run.provenance.benchmark, opened);
    const episodes = grids.reduce(
      (sum, grid) => sum + grid.candidates.length * grid.tasks.length * grid.trials.length,
      0,
    );
    await addEvent(locked, runId, { kind: "test", episodes });
    // Task by task, so that a budget that runs out, or a model that drifts, meets winner and baseline alike.
    return grids.flatMap(withFloor).flatMap((grid) => grid.tasks.map((task) => ({ ...grid, tasks: [task] })));
  });
  return id;
}
