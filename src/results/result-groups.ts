import { dollars, percent } from "../core/figures.js";
import { passed } from "../core/outcome.js";
import { table } from "../core/terminal.js";
import type { EpisodeRecord } from "../store/episodes.js";
import type { Run } from "../store/runs.js";
import { costOf } from "./result-cost.js";
import type { GroupScore, Score } from "./result-types.js";
import { passAtK } from "./stats/pass-rates.js";

/** Groups with none of these tasks are left out. */
export function groupScores(
  run: Run,
  groups: Record<string, string[]>,
  byTask: ReadonlyMap<string, readonly EpisodeRecord[]>,
): Record<string, GroupScore> {
  const scores = Object.entries(groups).flatMap(([name, ids]): [string, GroupScore][] => {
    const episodes = ids.map((id) => byTask.get(id)).filter((trials) => trials !== undefined);
    if (episodes.length === 0) return [];
    const tasks = episodes.map((trials) => trials.map(({ reward }) => reward));
    const reliable = tasks.filter((rewards) => rewards.every(passed)).length;
    const cost = costOf(episodes.flat(), reliable, run.experiment.run.costs);
    const score = {
      task_count: tasks.length,
      pass_at_1: passAtK(tasks, 1),
      passed_at_least_once: tasks.filter((rewards) => rewards.some(passed)).length / tasks.length,
      passed_every_time: reliable / tasks.length,
      unscored: tasks.flat().filter((reward) => reward === null).length,
      cost_per_reliable_task_usd: cost.per_reliable_task_usd,
    };
    return [[name, score]];
  });
  return Object.fromEntries(scores);
}

/** A heading, a row for each group and one for all tasks; nothing if the benchmark has no groups. */
export function groupRows({ groups, ...all }: Score): string[][] {
  if (!groups) return [];
  const whole = {
    task_count: all.task_count,
    pass_at_1: all.pass_at_1,
    passed_at_least_once: 1 - all.tasks_never_passed / all.task_count,
    passed_every_time: all.tasks_passed_every_time / all.task_count,
    cost_per_reliable_task_usd: all.cost.per_reliable_task_usd,
  };
  return [
    ["", "tasks", "pass@1", "at least once", "every time", "per reliable task"],
    ...[...Object.entries(groups), ["all", whole] as const].map(([name, group]) => [
      name,
      String(group.task_count),
      ...[group.pass_at_1, group.passed_at_least_once, group.passed_every_time].map((rate) => percent(rate)),
      group.passed_every_time === 0 ? "undefined" : dollars(group.cost_per_reliable_task_usd),
    ]),
  ];
}

export function groupTable(score: Score): string[] {
  return score.groups ? [table(groupRows(score))] : [];
}
