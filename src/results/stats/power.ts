import { fewestDiffering } from "./paired.js";

/** The variance between trials of one task: p(1 − p), averaged over pass rates from Beta(0.55, 0.75). */
const TRIAL_VARIANCE = 0.14;

/** The normal quantiles for a 95% interval and for 80% power. */
const QUANTILES = 1.96 + 0.84;

/** What Student's t and the need for six differing tasks cost a small test, as found by simulation. */
const TASKS_LOST = 3;

/**
 * Roughly the true gain, as a fraction, that the paired comparison calls better in four runs of five.
 * It is 1 when there are too few tasks to show any.
 */
export function detectableGain(tasks: number, trials: number): number {
  if (tasks < fewestDiffering()) return 1;
  return Math.min(1, QUANTILES * Math.sqrt((2 * TRIAL_VARIANCE) / ((tasks - TASKS_LOST) * trials)));
}

/** What a test of this size can show, for the plan and the result. */
export function powerSentence(tasks: number, trials: number): string {
  if (tasks < fewestDiffering()) {
    return `A test of fewer than ${fewestDiffering()} tasks cannot show a gain of any size.`;
  }
  const points = Math.round(100 * detectableGain(tasks, trials));
  const size = `${tasks} tasks × ${trials} ${trials === 1 ? "trial" : "trials"}`;
  return `A test of ${size} can show a gain of about ${points} points or more.`;
}
