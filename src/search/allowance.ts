import type { Estimate } from "../core/chat.js";
import { limitReached } from "../episode/budget.js";
import type { Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { charged, countByPayer, listUsage } from "../store/usage.js";

/** Test episodes may cost more than the mean so far. */
const MARGIN = 1.15;

/** The mean charge of an episode and of a proposal so far. */
export interface Rates {
  episode: Estimate;
  proposal: Estimate;
}

function per(total: Estimate, count: number): Estimate {
  return count > 0 ? { tokens: total.tokens / count, usd: total.usd / count } : { tokens: 0, usd: 0 };
}

export function hasBudget(run: Run): boolean {
  const { usd, tokens } = run.experiment.run.budget;
  return usd !== null || tokens !== null;
}

/** Counts the runs that this one inherited episodes from, since it may have played none of its own yet. */
export async function readRates(store: Store, run: Run): Promise<Rates> {
  const counts = await countByPayer(store, run.id);
  const own = counts.find((count) => count.origin === null);
  const basis = own ?? counts[0];
  const usage = await listUsage(store, basis?.origin ?? run.id);
  const optimiser = usage.filter((row) => row.role === "optimiser");
  return {
    episode: per(charged(usage.filter((row) => row.role !== "optimiser")), basis?.episodes ?? 0),
    proposal: per(charged(optimiser), optimiser[0]?.calls ?? 0),
  };
}

/** Whether this much more searching would still leave the sealed test its estimated share. */
export async function canAfford(
  store: Store,
  run: Run,
  rates: Rates,
  more: { episodes: number; proposals: number },
): Promise<boolean> {
  const test = 2 * run.splits.test.length * run.experiment.benchmark.testTrials;
  // Episodes under way when the search stops are finished, and have about half their cost still to come.
  const episodes = more.episodes + run.experiment.run.concurrency / 2 + MARGIN * test;
  const soFar = charged(await listUsage(store, run.id));
  const total = (unit: keyof Estimate): number =>
    soFar[unit] + episodes * rates.episode[unit] + more.proposals * rates.proposal[unit];
  return !limitReached(run.experiment.run.budget, { tokens: total("tokens"), usd: total("usd") });
}
