import { mean } from "../../../core/mean.js";
import { seedFor, shuffled } from "../../../core/seeded.js";
import { bestFirst, TIE } from "../ranking.js";
import type { GepaSettings } from "./options.js";

/** As in the `gepa` package: one parent in ten is any candidate, and the top five may be on the front. */
const GREEDY_ONE_IN = 10;
const TOP_K = 5;

/** A candidate that passed its minibatch, with its mean on each validation task. Null is unscored. */
export interface Member {
  candidate: string;
  scores: (number | null)[];
  /** How many rewrites it and its ancestors have had. The parts take turns by this. */
  turn: number;
}

export function scoreOf({ scores }: Member): number {
  return mean(scores.flatMap((score) => score ?? [])) || 0;
}

/** The best first. A tie keeps the earlier one. */
export function ranked(pool: readonly Member[]): Member[] {
  return bestFirst(pool.map((member) => ({ member, score: scoreOf(member) }))).map(({ member }) => member);
}

/**
 * The paper's algorithm 2: each of `allowed` once for every task on which it is the best of the pool. One that
 * leads only where others do too is left out, the weakest first.
 */
export function paretoFront(pool: readonly Member[], allowed: readonly Member[] = pool): Member[] {
  let fronts = (pool[0]?.scores ?? []).map((_, task) => {
    const best = Math.max(...pool.map(({ scores }) => scores[task] ?? 0));
    return allowed.filter(({ scores }) => (scores[task] ?? -1) > best - TIE);
  });
  for (const member of pool.toSorted((a, b) => scoreOf(a) - scoreOf(b))) {
    if (fronts.some((front) => front.length === 1 && front[0] === member)) continue;
    fronts = fronts.map((front) => front.filter((other) => other !== member));
  }
  return fronts.flat();
}

export function chooseParent(
  pool: readonly Member[],
  choice: GepaSettings["parentChoice"],
  seed: number,
): Member {
  const order = ranked(pool);
  const lots = {
    pareto: () => paretoFront(pool),
    top_k_pareto: () => paretoFront(pool, order.slice(0, TOP_K)),
    epsilon_greedy: () => (seedFor("explore", seed) % GREEDY_ONE_IN === 0 ? pool : []),
    current_best: () => [],
  }[choice]();
  const parent = shuffled(lots, seed)[0] ?? order[0];
  if (!parent) throw new Error("GEPA has no candidate to rewrite.");
  return parent;
}
