// Differences are paired by task, and the task is the unit: Miller, 2024, "Adding Error Bars to Evals".
import { type Interval, mean, type Rewards, taskMean, varianceOfMean } from "./mean.js";
import { tQuantile } from "./student.js";

export type ComparisonVerdict = "better" | "worse" | "cannot_tell";

/** How often a verdict may be wrong by chance. */
export const ALPHA = 0.05;

/** Fewer tasks than this all fall one way by chance too often. At 5% it is six: five do so once in 16 times. */
export function fewestDiffering(alpha = ALPHA): number {
  return Math.ceil(Math.log2(2 / alpha));
}

const NOISE = 1e-9;

export interface Pair {
  task: string;
  before: Rewards;
  after: Rewards;
}

export interface Paired {
  verdict: ComparisonVerdict;
  /** Why the verdict is `cannot_tell`. */
  doubt: "too_few_differ" | "interval_spans_zero" | "unscored" | null;
  /** The mean of after − before, with unscored episodes as 0. */
  gain: number;
  interval: Interval;
  /** The tasks whose mean rose, and those whose mean fell. */
  fixed: string[];
  broken: string[];
}

/**
 * Student's interval, which shrinks to a point when the differences hardly vary. It is then widened for
 * the share of tasks that a sample of this size can miss (Clopper and Pearson, 1934, for 0 of n).
 */
function intervalOf(differences: readonly number[], differing: number, alpha: number): Interval {
  const n = differences.length;
  const gain = mean(differences);
  const half = tQuantile(1 - alpha / 2, Math.max(1, n - 1)) * Math.sqrt(varianceOfMean(differences));
  const few = differing < fewestDiffering(alpha);
  const missed = few || half < NOISE ? 1 - (alpha / 2) ** (1 / n) : 0;
  // When enough tasks all moved alike, the missed ones are taken to move as far the other way.
  const reach = (sign: number): number => (!few && sign * gain < 0 ? 2 * Math.abs(gain) : 1 - sign * gain);
  const bound = (sign: number): number => gain + sign * Math.max(half, missed * reach(sign));
  return [Math.max(-1, bound(-1)), Math.min(1, bound(1))];
}

function compareAs(pairs: readonly Pair[], beforeAs: number, afterAs: number, alpha: number): Paired {
  const differences = pairs.map(({ before, after }) => taskMean(after, afterAs) - taskMean(before, beforeAs));
  const moved = (sign: number): string[] =>
    pairs.filter((_, index) => sign * (differences[index] ?? 0) > NOISE).map(({ task }) => task);
  const [fixed, broken] = [moved(1), moved(-1)];
  const differing = fixed.length + broken.length;
  const interval = intervalOf(differences, differing, alpha);
  const seen = { gain: mean(differences), interval, fixed, broken };
  if (differing < fewestDiffering(alpha)) return { verdict: "cannot_tell", doubt: "too_few_differ", ...seen };
  if (interval[0] > 0) return { verdict: "better", doubt: null, ...seen };
  if (interval[1] < 0) return { verdict: "worse", doubt: null, ...seen };
  return { verdict: "cannot_tell", doubt: "interval_spans_zero", ...seen };
}

/** A verdict is given only if it stands with each side's unscored episodes as 0 and as 1. */
export function comparePaired(pairs: readonly Pair[], alpha = ALPHA): Paired {
  const paired = compareAs(pairs, 0, 0, alpha);
  const stands = (beforeAs: number, afterAs: number): boolean =>
    compareAs(pairs, beforeAs, afterAs, alpha).verdict === paired.verdict;
  if (stands(1, 0) && stands(0, 1) && stands(1, 1)) return paired;
  return { ...paired, verdict: "cannot_tell", doubt: "unscored" };
}
