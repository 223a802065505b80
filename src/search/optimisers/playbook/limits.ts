import type { SearchSize } from "../../../core/optimiser.js";

/** The most episodes of a search. With no `max_metric_calls`, more than this would add little. */
export function searchLimit({ algorithm, train, trials }: SearchSize): number {
  return algorithm.maxMetricCalls ?? train.length * trials + Math.max(400, 20 * train.length);
}

/** The requests after which no more edits are asked for. By then the failures that are left seldom yield one. */
export function requestLimit(size: SearchSize): number {
  return 40 + searchLimit(size) / 100;
}

/** The most episodes of a round. Few come near it. */
export function roundLimit({ algorithm, train, trials }: SearchSize): number {
  return Math.max(train.length * trials, 8 * algorithm.candidatesPerRound * algorithm.groupSize);
}
