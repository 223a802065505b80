import { mean, sum } from "../../core/mean.js";

export { mean, sum };

/** One task's rewards, by trial. Null is unscored. */
export type Rewards = readonly (number | null)[];

/** A 95% interval. */
export type Interval = [low: number, high: number];

const Z = 1.959964;

/** The squared standard error of the mean; 0 for a single value. */
export function varianceOfMean(values: readonly number[]): number {
  if (values.length < 2) return 0;
  const centre = mean(values);
  return mean(values.map((value) => (value - centre) ** 2)) / (values.length - 1);
}

export function taskMean(rewards: Rewards, unscoredAs = 0): number {
  return mean(rewards.map((reward) => reward ?? unscoredAs));
}

/**
 * Wilson's (1927) interval for the mean of task means. Trials of one task are not independent, so it uses
 * Kish's (1965) effective sample size, which lies between the number of tasks and the number of episodes.
 */
export function meanInterval(tasks: readonly Rewards[]): Interval {
  const means = tasks.map((rewards) => taskMean(rewards));
  const p = mean(means);
  const spread = Math.max(0, p * (1 - p));
  const episodes = sum(tasks.map((rewards) => rewards.length));
  const effective = spread === 0 || tasks.length < 2 ? 0 : spread / varianceOfMean(means);
  const n = Math.max(tasks.length, Math.min(episodes, effective));
  const pull = Z ** 2 / n;
  const half = Z * Math.sqrt(spread / n + pull / (4 * n));
  const bound = (sign: number): number => (p + pull / 2 + sign * half) / (1 + pull);
  return [p === 0 ? 0 : Math.max(0, bound(-1)), p === 1 ? 1 : Math.min(1, bound(1))];
}
