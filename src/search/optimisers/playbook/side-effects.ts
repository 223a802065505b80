// A rule's slight effect on the tasks that it was not written for. No single task shows it, so it is estimated
// from pairs of trials whose rules were drawn by lot: a Bayesian linear regression, in which each pair counts for
// every rule that differs in it.
import { sum } from "../../../core/mean.js";
import type { Pair } from "./state.js";

/** Before any pair, the effect of a rule that is sure to be general, and of one that is sure not to be. */
const GENERAL = { mean: -0.002, deviation: 0.018 };
const NARROW = { mean: -0.028, deviation: 0.03 };
/** One model wrote all the narrow rules, so they tend to be harmless or harmful together. */
const SHARED_DEVIATION = 0.02;
/** The variance of a pair's difference before any is seen, which counts as this many pairs. */
const USUAL = { variance: 0.2, pairs: 8 };

/** The estimate for each of `live`, which has each rule's chance of not being general. */
export function sideEffects(
  live: ReadonlyMap<string, number>,
  contrasts: readonly Pair[],
  dispersion: number,
): { mean: number; variance: number }[] {
  // Pairs with the same sides are one observation of their mean.
  const designs = new Map<string, Pair[]>();
  for (const one of contrasts) {
    const key = JSON.stringify(one.sides);
    designs.set(key, [...(designs.get(key) ?? []), one]);
  }
  // A rule that was taken out still explains the pairs in which it differed.
  const varied = [...designs.values()].flatMap(([first]) => Object.keys(first?.sides ?? {}));
  const ids = [...new Set([...live.keys(), ...varied])];
  const doubts = ids.map((id) => live.get(id) ?? 1);
  const between = (general: number, narrow: number, doubt: number) => general + doubt * (narrow - general);
  let means = doubts.map((doubt) => between(GENERAL.mean, NARROW.mean, doubt));
  let covariance = doubts.map((a, i) =>
    doubts.map(
      (b, j) =>
        a * b * SHARED_DEVIATION ** 2 +
        (i === j ? between(GENERAL.deviation ** 2, NARROW.deviation ** 2, a) : 0),
    ),
  );
  const squares = sum(contrasts.map(({ difference }) => difference ** 2));
  const noise = (squares + USUAL.variance * dispersion * USUAL.pairs) / (contrasts.length + USUAL.pairs);
  for (const pairs of designs.values()) {
    const sides = ids.map((id) => pairs[0]?.sides[id] ?? 0);
    const along = (row: readonly number[]): number =>
      row.reduce((total, x, i) => total + x * (sides[i] ?? 0), 0);
    const pull = covariance.map(along);
    const spread = along(pull) + noise / pairs.length;
    const surprise = sum(pairs.map(({ difference }) => difference)) / pairs.length - along(means);
    means = means.map((mean, i) => mean + ((pull[i] ?? 0) * surprise) / spread);
    covariance = covariance.map((row, i) =>
      row.map((x, j) => x - ((pull[i] ?? 0) * (pull[j] ?? 0)) / spread),
    );
  }
  return means.map((mean, i) => ({ mean, variance: covariance[i]?.[i] ?? 0 }));
}
