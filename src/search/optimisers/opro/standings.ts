import { bestFirst } from "../ranking.js";
import type { ScoreTable } from "./selection.js";

export interface Ranked {
  id: string;
  score: number;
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
