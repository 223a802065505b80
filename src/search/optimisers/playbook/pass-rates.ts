// What a few rewards say of a task's true score. Scores lie on a grid, so each estimate is a short sum.
import { sum } from "../../../core/mean.js";
import type { Played } from "../../../core/optimiser.js";

const LEVELS = [0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98];
const LOGS = LEVELS.map((p) => ({ pass: Math.log(p), fail: Math.log(1 - p) }));
/** Until episodes say otherwise, tasks lean towards always passing or always failing. It counts as 15 tasks. */
const USUAL_TASKS = [1.8, 1.4, 1.1, 1, 1, 1, 1, 1.1, 1.4, 1.6, 1.6];
const FITTING_STEPS = 12;
const LEAST_DISPERSION = 0.04;
const LEAST_LIKELIHOOD = 1e-9;

/** How this benchmark's rewards vary, between tasks and between the trials of one. */
export interface Noise {
  /** The share of tasks at each level. */
  prior: number[];
  /** A reward's variance, as a share of that of a pass or a fail. Graded rewards vary less, and so say more. */
  dispersion: number;
}

/** The evidence that a task's score moved: a likelihood ratio against no move, and how far it went if so. */
export interface Move {
  ratio: number;
  size: number;
}

export interface Moves {
  up: Move;
  down: Move;
}

function normalised(weights: readonly number[]): number[] {
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

const times = (a: readonly number[], b: readonly number[]): number[] => a.map((x, i) => x * (b[i] ?? 0));

/** Rewards, added up. */
export interface Tally {
  won: number;
  trials: number;
}

export function tally(episodes: readonly Pick<Played, "reward">[]): Tally {
  const total = { won: 0, trials: 0 };
  for (const { reward } of episodes) {
    total.won += reward ?? 0;
    total.trials += reward === null ? 0 : 1;
  }
  return total;
}

function likelihood({ dispersion }: Noise, { won, trials }: Tally): number[] {
  const logs = LOGS.map(({ pass, fail }) => won * pass + (trials - won) * fail);
  const top = Math.max(...logs);
  return logs.map((log) => Math.exp((log - top) / dispersion) + LEAST_LIKELIHOOD);
}

function posterior(noise: Noise, seen: Tally): number[] {
  return normalised(times(noise.prior, likelihood(noise, seen)));
}

/** The score to expect of a task with these rewards. One failure alone is often bad luck. */
export function expectedScore(noise: Noise, seen: Tally): number {
  return sum(times(posterior(noise, seen), LEVELS));
}

/** Empirical Bayes, from groups of scored episodes that each share a task and a true score. */
export function fitNoise(groups: readonly (readonly Played[])[]): Noise {
  const spread = (episodes: readonly Played[]): { seen: number; most: number } => {
    const { won, trials } = tally(episodes);
    const centre = won / trials || 0;
    return {
      seen: sum(episodes.map(({ reward }) => ((reward ?? centre) - centre) ** 2)),
      most: won * (1 - centre),
    };
  };
  // With no repeated trials yet, all of the spread between tasks has to count as noise.
  const overall = spread(groups.flat());
  const atMost = overall.most > 0 ? overall.seen / overall.most : 1;
  const within = groups.filter((group) => group.length > 1).map(spread);
  const share = (atMost + sum(within.map(({ seen }) => seen))) / (1 + sum(within.map(({ most }) => most)));
  const noise = { prior: normalised(USUAL_TASKS), dispersion: Math.max(LEAST_DISPERSION, share) };
  const likelihoods = groups.map((group) => likelihood(noise, tally(group)));
  for (let step = 0; step < FITTING_STEPS; step++) {
    const beliefs = likelihoods.map((one) => normalised(times(noise.prior, one)));
    noise.prior = normalised(USUAL_TASKS.map((usual, i) => usual + sum(beliefs.map((one) => one[i] ?? 0))));
  }
  return noise;
}

/** A move ends where tasks tend to be, and is seldom tiny. At the end of the scale there is none. */
function moveOf({ prior }: Noise, belief: readonly number[], fit: readonly number[], sign: number): Move {
  let chance = 0;
  let distance = 0;
  for (let i = 0; i < LEVELS.length; i++) {
    const from = LEVELS[i] ?? 0;
    let total = 0;
    let fitted = 0;
    let moved = 0;
    for (let j = i + sign; j >= 0 && j < LEVELS.length; j += sign) {
      const gap = Math.abs((LEVELS[j] ?? 0) - from);
      const weight = gap * (prior[j] ?? 0);
      total += weight;
      fitted += weight * (fit[j] ?? 0);
      moved += weight * (fit[j] ?? 0) * gap;
    }
    chance += (belief[i] ?? 0) * (total > 0 ? fitted / total : (fit[i] ?? 0));
    distance += (belief[i] ?? 0) * (total > 0 ? moved / total : 0);
  }
  return { ratio: chance / sum(times(belief, fit)), size: distance / chance };
}

/** Most tasks have the same few tallies. */
const compared = new WeakMap<Noise, Map<number, Map<number, Moves>>>();

/** Equal for tallies that differ only by rounding. */
const keyOf = ({ won, trials }: Tally): number => 1000 * trials * (trials + 1) + Math.round(1000 * won);

/** Whether a task's score went up, and whether it went down, between two sets of its rewards. */
export function compare(noise: Noise, before: Tally, after: Tally): Moves {
  const known = compared.get(noise)?.get(keyOf(before))?.get(keyOf(after));
  if (known) return known;
  // From the rounded tallies, so that the answer does not depend on which of two like them came first.
  const rounded = ({ won, trials }: Tally): Tally => ({ won: Math.round(won * 1000) / 1000, trials });
  const [belief, fit] = [posterior(noise, rounded(before)), likelihood(noise, rounded(after))];
  const moves = { up: moveOf(noise, belief, fit, 1), down: moveOf(noise, belief, fit, -1) };
  const table = compared.get(noise) ?? new Map<number, Map<number, Moves>>();
  table.set(keyOf(before), (table.get(keyOf(before)) ?? new Map()).set(keyOf(after), moves));
  compared.set(noise, table);
  return moves;
}
