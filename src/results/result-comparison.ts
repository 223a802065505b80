import { count, points, range } from "../core/figures.js";
import { type Ended, unevenEndings } from "./result-endings.js";
import type { Comparison, Score } from "./result-types.js";
import { ALPHA, comparePaired, fewestDiffering, type Paired } from "./stats/paired.js";
import { detectableGain } from "./stats/power.js";

type Side = { name: string; score: Ended & Pick<Score, "trials"> };

export function confidence(alpha: number): string {
  return `${Number((100 * (1 - alpha)).toFixed(2))}%`;
}

function sentenceOf(paired: Paired, tasks: number, before: string, after: string, alpha: number): string {
  const interval = range(paired.interval, points);
  const figures = `${points(paired.gain)} points on ${count(tasks, "task")}, ${confidence(alpha)} interval ${interval}`;
  const differing = paired.fixed.length + paired.broken.length;
  const unsure = `Cannot tell whether ${after} is better than ${before} (${figures})`;
  switch (paired.doubt) {
    case null:
      return `${after.replace(/^the /, "The ")} is ${paired.verdict} than ${before} (${figures}).`;
    case "too_few_differ":
      return `${unsure}: they differ on ${count(differing, "task")}, and it takes ${fewestDiffering(alpha)}.`;
    case "interval_spans_zero":
      return `${unsure}: the difference could be chance.`;
    case "unscored":
      return `${unsure}: it depends on how the unscored episodes would have ended.`;
  }
}

/** The paired comparison on the tasks that both sides ran. There must be at least one. */
export function comparisonOf(before: Side, after: Side, alpha = ALPHA): Comparison {
  const others = new Map(Object.entries(after.score.tasks));
  const pairs = Object.entries(before.score.tasks).flatMap(([task, rewards]) => {
    const other = others.get(task);
    return other ? [{ task, before: rewards, after: other }] : [];
  });
  const paired = comparePaired(pairs, alpha);
  const harmonicTrials = 2 / (1 / before.score.trials + 1 / after.score.trials);
  return {
    ...paired,
    sentence: sentenceOf(paired, pairs.length, before.name, after.name, alpha),
    uneven_endings: unevenEndings(before, after),
    detectable_gain: detectableGain(pairs.length, harmonicTrials),
  };
}
