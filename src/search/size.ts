import type { Experiment, Job, Splits } from "../core/experiment.js";
import { SPLITS } from "../experiment/splits.js";
import { selectionFor } from "./optimisers/opro/selections.js";

export function tasksOf(splits: Splits, job: Job): string[] {
  return job.kind === "run" || job.split === "all"
    ? SPLITS.flatMap((split) => splits[split])
    : splits[job.split];
}

/** The most episodes in each part of a job. */
export function episodesOf(
  { benchmark, algorithm }: Experiment,
  splits: Splits,
  job: Job,
): Record<string, number> {
  const { trials, testTrials } = benchmark;
  if (job.kind === "eval") return { "the evaluation": tasksOf(splits, job).length * trials };
  const { rounds, candidatesPerRound } = algorithm;
  const size = {
    rounds,
    candidatesPerRound,
    trainTasks: splits.train.length,
    devTasks: splits.dev.length,
    trials,
  };
  const { perRound, finals } = selectionFor(algorithm.selection).mostEpisodes(size);
  return {
    "the baseline": splits.train.length * trials,
    [`${rounds} round${rounds === 1 ? "" : "s"}`]: rounds * perRound,
    "the finals": finals,
    "the sealed test": splits.test.length * testTrials * (rounds > 0 ? 2 : 1),
  };
}

export function mostEpisodes(experiment: Experiment, splits: Splits, job: Job): number {
  return Object.values(episodesOf(experiment, splits, job)).reduce((sum, episodes) => sum + episodes, 0);
}
