// How far a rule reaches, from its evidence on single tasks. Help on several tasks speaks for help on more. Help
// on one alone may be a rule that fits that conversation and no other.
import { sum } from "../../../core/mean.js";
import type { Move } from "./pass-rates.js";
import type { Edit } from "./state.js";
import { oddsFrom } from "./symptoms.js";

/** The chance, before any episode, that an edit helps no task. */
const IDLE = 0.6;
/**
 * A general rule helps each task by chance. These are the kinds of it: by whether it helps most of its own tasks,
 * and by the chance for their kin and for any other. In the last two, what failures look like says nothing.
 */
const GENERAL = [
  { most: false, kin: 0.4, other: 0.01 },
  { most: true, kin: 0.7, other: 0.01 },
  { most: false, kin: 0.4, other: 0.08 },
  { most: true, kin: 0.7, other: 0.08 },
  { most: false, kin: 0.07, other: 0.07 },
  { most: false, kin: 0.22, other: 0.22 },
];
const BREAKING = [
  { prior: 0.92, own: 0.1, kin: 0, other: 0 },
  { prior: 0.07, own: 0.5, kin: 0.06, other: 0.06 },
  { prior: 0.01, own: 0.5, kin: 0.3, other: 0.3 },
];

/** A cause that was found in train is rarer among new customers than there, by about this much of a task. */
const FIRST_TASK_DISCOUNT = 0.7;
const NEGLIGIBLE = 0.02;

export interface Clue extends Move {
  task: string;
  /** What the task is to the rule. */
  tie: "own" | "kin" | "other";
}

export interface Reach {
  /** The chance that each task was moved, where that is not negligible. */
  chances: Map<string, number>;
  /** The moves of all tasks added up, and the variance of that sum. */
  total: number;
  variance: number;
}

export interface Help extends Reach {
  idle: number;
  narrow: number;
}

/** One account of a rule: the log of its probability, and the chance under it that each clue's task moved. */
interface Account {
  log: number;
  chances: number[];
  /** Whether tasks like these would move too. */
  counts: boolean;
}

function byChance(clues: readonly Clue[], kind: Record<Clue["tie"] | "prior", number>): Account {
  let log = Math.log(kind.prior);
  let product = 1;
  const chances = clues.map(({ tie, ratio }) => {
    const chance = tie === "other" ? kind.other : kind[tie];
    const fit = 1 - chance + chance * ratio;
    product *= fit;
    // A logarithm is slow, so it is taken only as often as keeps the product in range.
    if (product > 1e100 || product < 1e-100) [log, product] = [log + Math.log(product), 1];
    return (chance * ratio) / fit;
  });
  return { log: log + Math.log(product), chances, counts: true };
}

function weigh(clues: readonly Clue[], accounts: readonly Account[]): Reach & { shares: number[] } {
  const top = Math.max(...accounts.map(({ log }) => log));
  const weights = accounts.map(({ log }) => Math.exp(log - top));
  const whole = sum(weights);
  const shares = weights.map((weight) => weight / whole);
  const overall = new Float64Array(clues.length);
  let total = 0;
  let square = 0;
  for (const [at, account] of accounts.entries()) {
    const share = shares[at] ?? 0;
    let mean = 0;
    let variance = 0;
    for (let i = 0; i < clues.length; i++) {
      const chance = account.chances[i] ?? 0;
      const size = clues[i]?.size ?? 0;
      overall[i] = (overall[i] ?? 0) + share * chance;
      mean += chance * size;
      variance += chance * (1 - chance) * size * size;
    }
    if (!account.counts) continue;
    total += share * mean;
    square += share * (mean ** 2 + variance);
  }
  const chances = new Map<string, number>();
  clues.forEach(({ task }, i) => {
    const chance = overall[i] ?? 0;
    if (chance > NEGLIGIBLE || clues[i]?.tie === "own") chances.set(task, chance);
  });
  return { chances, total, variance: Math.max(0, square - total ** 2), shares };
}

/**
 * With the chances that the rule helps no task at all, and that it helps only one. Such help would serve no other
 * customer, so `total` leaves it out. The rule was one of `among` for its tasks, and `generality` is
 * the share of helpful edits that are not of that kind.
 */
export function helpOf(
  clues: readonly Clue[],
  { among, relief }: Pick<Edit, "among" | "relief">,
  generality: number,
): Help {
  const owned = clues.filter(({ tie }) => tie === "own");
  const ratios = sum(owned.map(({ ratio }) => ratio));
  const prior = ((1 - IDLE) * generality * oddsFrom(relief)) / GENERAL.length;
  const { shares, ...reach } = weigh(clues, [
    byChance(clues, { prior: IDLE, own: 0, kin: 0, other: 0 }),
    {
      log: Math.log(((1 - IDLE) * (1 - generality) * ratios) / Math.max(1, owned.length)),
      chances: clues.map((clue) => (clue.tie === "own" ? clue.ratio / ratios : 0)),
      counts: false,
    },
    ...GENERAL.map(({ most, kin, other }) =>
      byChance(clues, { prior, own: most ? 0.9 / Math.sqrt(among) : 0.75 / (among + 1), kin, other }),
    ),
  ]);
  const [idle = 0, narrow = 0] = shares;
  const first = Math.max(0, ...owned.map(({ task, size }) => size * (reach.chances.get(task) ?? 0)));
  const total = Math.max(0, reach.total - (1 - idle - narrow) * FIRST_TASK_DISCOUNT * first);
  return { ...reach, total, idle, narrow };
}

/** The chance that a rule is not general. */
export const doubtOf = ({ idle, narrow }: Help): number => idle + narrow;

export function breakageOf(clues: readonly Clue[]): Reach {
  return weigh(
    clues,
    BREAKING.map((kind) => byChance(clues, kind)),
  );
}
