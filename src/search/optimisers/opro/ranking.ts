import type { ScoreTable } from "./selection.js";

export interface Ranked {
  id: string;
  score: number;
}

/** Sums of the same rewards in another order differ by less than this. */
export const TIE = 1e-9;

/** The best first. Those that tie stay in the order given. */
export function bestFirst<T extends { score: number }>(scored: readonly T[]): T[] {
  return scored.toSorted((a, b) => (Math.abs(a.score - b.score) < TIE ? 0 : b.score - a.score));
}

/** The candidates that have finished all of these tasks, by their mean on them. */
export function rank({ means, tasks }: Pick<ScoreTable, "means" | "tasks">): Ranked[] {
  const scored: Ranked[] = [];
  for (const [id, byTask] of means) {
    if (tasks.length === 0 || !tasks.every((task) => byTask.has(task))) continue;
    scored.push({ id, score: tasks.reduce((sum, task) => sum + (byTask.get(task) ?? 0), 0) / tasks.length });
  }
  return bestFirst(scored);
}

export function bestOnTrain(table: ScoreTable): string {
  const [baseline = "c0"] = table.means.keys();
  return rank(table)[0]?.id ?? baseline;
}
