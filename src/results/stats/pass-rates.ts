import { passed } from "../../core/outcome.js";
import { mean, type Rewards } from "./mean.js";

/** C(some, k) / C(n, k), as a product that cannot overflow. */
function allFrom(some: number, n: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, some - drawn) / (n - drawn);
  return chance;
}

function overTasks(tasks: readonly Rewards[], k: number, rate: (c: number, n: number) => number): number {
  return mean(
    tasks.map((rewards) => {
      if (!Number.isInteger(k) || k < 1 || k > rewards.length) {
        throw new RangeError(`k is ${k}, but must be from 1 to the ${rewards.length} trials that were run.`);
      }
      return rate(rewards.filter(passed).length, rewards.length);
    }),
  );
}

/** At least one of k trials passes. Chen et al., 2021, "Evaluating Large Language Models Trained on Code". */
export function passAtK(tasks: readonly Rewards[], k: number): number {
  return overTasks(tasks, k, (c, n) => 1 - allFrom(n - c, n, k));
}

/** All of k trials pass. Yao et al., 2024, "τ-bench". */
export function passHatK(tasks: readonly Rewards[], k: number): number {
  return overTasks(tasks, k, (c, n) => allFrom(c, n, k));
}

/** The plug-in estimate of pass^k that the ThinkingBox paper uses. It is never below `passHatK`. */
export function plugInPassHatK(tasks: readonly Rewards[], k: number): number {
  return overTasks(tasks, k, (c, n) => (c / n) ** k);
}
