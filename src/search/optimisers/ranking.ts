/** Sums of the same rewards in another order differ by less than this. */
export const TIE = 1e-9;

/** The best first. Those that tie stay in the order given. */
export function bestFirst<T extends { score: number }>(scored: readonly T[]): T[] {
  return scored.toSorted((a, b) => (Math.abs(a.score - b.score) < TIE ? 0 : b.score - a.score));
}
