import type { Survey } from "../core/benchmark.js";
import { InputError } from "../core/errors.js";
import type { Job, Splits } from "../core/experiment.js";
import { some } from "../core/figures.js";
import { chooseTasks } from "../experiment/choose-tasks.js";
import { SPLITS } from "../experiment/splits.js";
import { RECHECK } from "../results/gate/decide.js";
import type { Scorecard } from "../results/scorecard.js";
import { tasksOf } from "../search/size.js";
import type { GateSpec } from "../store/runs.js";

export interface GateRequest {
  baseline: Scorecard;
  /** The drop in mean reward that is allowed, as a fraction. */
  margin: number;
  /** Ids or patterns of tasks that must pass, beside those that the benchmark marks. */
  mustPass: string[];
}

/** Checks that the gate has something to compare, and finds its must-pass tasks. */
export function gateSpec(
  { baseline, margin, mustPass }: GateRequest,
  { pool }: Survey,
  splits: Splits,
  job: Job,
): GateSpec {
  const tasks = tasksOf(splits, job);
  if (!tasks.some((task) => Object.hasOwn(baseline.score.tasks, task))) {
    throw new InputError(
      `The baseline has none of the tasks that the gate would play. It scored ${some(Object.keys(baseline.score.tasks))}.\n` +
        "Choose them with --split, or make a new baseline with `pawl eval`.",
    );
  }
  const ids = SPLITS.flatMap((split) => splits[split]);
  const named = chooseTasks(ids, mustPass, "No task", "--must-pass");
  const marked = new Set(pool.filter((task) => task.mustPass).map(({ id }) => id));
  const known = new Set(pool.map(({ id }) => id));
  return {
    baseline,
    removed: Object.keys(baseline.score.tasks).filter((id) => !known.has(id)),
    margin,
    mustPass: ids.filter((id) => marked.has(id) || named.has(id)),
  };
}

export function checkBenchmark({ baseline }: GateSpec, benchmark: string): void {
  const theirs = baseline.provenance.benchmark;
  if (theirs === benchmark) return;
  throw new InputError(
    `The baseline ran on ${theirs}, and this experiment is on ${benchmark}.\nMake a baseline for it with \`pawl eval\`.`,
  );
}

export const GATE_NOTE = `A gate plays each suspect task up to ${RECHECK.rounds * RECHECK.trials} more times, which the planned episodes leave out.`;
