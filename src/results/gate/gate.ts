// A gate is an eval with a baseline in its spec, and further trials of its suspect tasks.
import { BASELINE } from "../../core/optimiser.js";
import { SPLITS } from "../../experiment/splits.js";
import { tasksOf } from "../../search/size.js";
import { listEpisodes } from "../../store/episodes.js";
import { addEvaluation, findEvaluation, SEALED_EVALUATION } from "../../store/evaluations.js";
import { changeRun, type GateSpec, type Run } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { type DifferingSetting, differingSettings } from "../compare/settings.js";
import { unevenEndings } from "../result-endings.js";
import type { UnevenEnding } from "../result-types.js";
import type { Scorecard } from "../scorecard.js";
import { decide, type GateDecision, RECHECK, type TaskTrials, toPlayAgain } from "./decide.js";

export interface GateResult extends GateDecision {
  baseline_run_id: string;
  margin: number;
  new_tasks: string[];
  removed_tasks: string[];
  /** The baseline's tasks that are still there, and that this gate did not choose. */
  skipped_tasks: string[];
  /** The settings and files that differ, each with its value in the baseline and now. */
  changes: DifferingSetting[];
  uneven_endings: UnevenEnding[];
}

/** The store knows nothing of results, so it keeps the baseline as plain JSON. */
function baselineOf(gate: GateSpec): Scorecard {
  return gate.baseline as Scorecard;
}

/** Each task's trials so far; null while any is still to be played. */
async function readTrials(store: Store, run: Run, gate: GateSpec): Promise<TaskTrials[] | null> {
  const episodes = await listEpisodes(store, run.id, { candidate: BASELINE });
  if (episodes.some(({ state }) => state !== "done")) return null;
  const baseline = new Map(Object.entries(baselineOf(gate).score.tasks));
  const mustPass = new Set(gate.mustPass);
  const played = new Map(
    [...tasksOf(run.splits, run.job), ...mustPass].map((task) => [
      task,
      { first: [] as (number | null)[], again: [] as (number | null)[] },
    ]),
  );
  for (const { task, evaluation, reward } of episodes) {
    played.get(task)?.[evaluation === SEALED_EVALUATION ? "first" : "again"].push(reward);
  }
  const chosen = new Set(tasksOf(run.splits, run.job));
  return [...played].map(([task, trials]) => ({
    task,
    must_pass: mustPass.has(task),
    baseline: (chosen.has(task) && baseline.get(task)) || [],
    ...trials,
  }));
}

/** Lists a gate's further trials for round 0, 1, …, once. Its id, or null when the gate can decide. */
export function listRecheck(store: Store, runId: string, round: number): Promise<string | null> {
  const id = `recheck-${round + 1}`;
  return changeRun(store, runId, async (locked, run) => {
    if (!run.gate || round >= RECHECK.rounds) return null;
    if (await findEvaluation(locked, runId, id)) return id;
    const suspects = new Set(toPlayAgain((await readTrials(locked, run, run.gate)) ?? [], run.gate.margin));
    if (suspects.size === 0) return null;
    const firstTrial = run.experiment.benchmark.trials + round * RECHECK.trials;
    const trials = Array.from({ length: RECHECK.trials }, (_, index) => firstTrial + index);
    const grids = SPLITS.map((split) => {
      return {
        candidates: [BASELINE],
        tasks: run.splits[split].filter((task) => suspects.has(task)),
        trials,
        split,
      };
    });
    await addEvaluation(locked, { run_id: runId, id, phase: "sealed", round: null }, grids);
    return id;
  });
}

/** Null until the last trial has been played. `now` is the gate's own first play. */
export async function readGate(
  store: Store,
  run: Run,
  gate: GateSpec,
  now: Scorecard,
): Promise<GateResult | null> {
  const trials = await readTrials(store, run, gate);
  if (!trials) return null;
  const roundsLeft = !(await findEvaluation(store, run.id, `recheck-${RECHECK.rounds}`));
  if (roundsLeft && toPlayAgain(trials, gate.margin).length > 0) return null;
  const baseline = baselineOf(gate);
  const onlyIn = (a: Scorecard, b: Scorecard): string[] =>
    Object.keys(a.score.tasks).filter((task) => !Object.hasOwn(b.score.tasks, task));
  const changes = differingSettings([baseline, now]);
  return {
    baseline_run_id: baseline.run_id,
    margin: gate.margin,
    ...decide(trials, gate.margin),
    new_tasks: onlyIn(now, baseline),
    removed_tasks: gate.removed,
    skipped_tasks: onlyIn(baseline, now).filter((task) => !gate.removed.includes(task)),
    changes: changes.filter(({ setting }) => setting !== "tasks"),
    uneven_endings: unevenEndings(
      { name: "the baseline", score: baseline.score },
      { name: "this gate", score: now.score },
    ),
  };
}
