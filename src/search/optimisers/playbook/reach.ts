// How far a rule reaches, from its evidence on single tasks. Help on several tasks speaks for help on more. Help
// on one alone may be a rule that fits that conversation and no other.
import { sum } from "../../../core/mean.js";
import type { Move } from "./pass-rates.js";

/** The chance, before any episode, that an edit helps no task. */
const IDLE = 0.6;
/** A general rule helps each task by chance, and this is the chance for one that it was not written for. */
const BREADTHS = [0.01, 0.07, 0.22];
const BREAKING = [
  { prior: 0.92, own: 0.1, other: 0 },
  { prior: 0.07, own: 0.5, other: 0.06 },
  { prior: 0.01, own: 0.5, other: 0.3 },
];

const NEGLIGIBLE = 0.02;

export interface Clue extends Move {
  task: string;
  own: boolean;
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

function byChance(clues: readonly Clue[], kind: { prior: number; own: number; other: number }): Account {
  let log = Math.log(kind.prior);
  let product = 1;
  const chances = clues.map(({ own, ratio }) => {
    const chance = own ? kind.own : kind.other;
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
    if (chance > NEGLIGIBLE || clues[i]?.own) chances.set(task, chance);
  });
  return { chances, total, variance: Math.max(0, square - total ** 2), shares };
}

/**
 * With the chances that the rule helps no task at all, and that it helps only one. Such help would serve no other
 * customer, so `total` leaves it out. The rule was one of `among` for its tasks, and `generality` is
 * the share of helpful edits that are not of that kind.
 */
export function helpOf(clues: readonly Clue[], among: number, generality: number): Help {
  const owned = clues.filter((clue) => clue.own);
  const ratios = sum(owned.map(({ ratio }) => ratio));
  const kinds = [1 / (among + 1), 0.9 / Math.sqrt(among)].flatMap((own) =>
    BREADTHS.map((other) => ({ own, other })),
  );
  const { shares, ...reach } = weigh(clues, [
    byChance(clues, { prior: IDLE, own: 0, other: 0 }),
    {
      log: Math.log(((1 - IDLE) * (1 - generality) * ratios) / Math.max(1, owned.length)),
      chances: clues.map((clue) => (clue.own ? clue.ratio / ratios : 0)),
      counts: false,
    },
    ...kinds.map((kind) => byChance(clues, { ...kind, prior: ((1 - IDLE) * generality) / kinds.length })),
  ]);
  return { ...reach, idle: shares[0] ?? 0, narrow: shares[1] ?? 0 };
}

export function breakageOf(clues: readonly Clue[]): Reach {
  return weigh(
    clues,
    BREAKING.map((kind) => byChance(clues, kind)),
  );
}
