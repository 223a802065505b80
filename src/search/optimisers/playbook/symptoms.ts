// A task may fail for several causes, so a rule that removes one can leave its reward as it was. Then the task at
// least fails differently, which the reward alone would not show.
import type { Features } from "./similarity.js";

/** What the customer says stays the same whatever the agent does, so it is no symptom. */
const ASPECTS = ["kinds", "reasons", "tools", "agent"] as const;
/** A sign is part of a symptom if less than this share of other failures have it, and of successes. */
const RARE = { failures: 0.4, successes: 0.1 };
/** What one failure does to the odds that an edit is general, and the most that all of them may do. */
const ODDS = { gone: 2, stayed: 0.45, least: 0.15, most: 8 };

/** How many of an edit's failed trials had lost the symptom of their group, and how many still showed it. */
export interface Relief {
  gone: number;
  stayed: number;
  /** How many of its parent's had lost it. */
  chance: number;
}

type Symptom = (episode: Features) => boolean;
/** By task, for those whose group has one. */
export type Symptoms = Map<string, Symptom>;

export const noRelief = (): Relief => ({ gone: 0, stayed: 0, chance: 0 });

/** A test for the signs that all of `group` have, and few other episodes. Null if there are none. */
export function symptomOf(
  group: readonly Features[],
  others: Record<keyof typeof RARE, readonly Features[]>,
): Symptom | null {
  const signs = ASPECTS.flatMap((aspect) =>
    [...(group[0]?.[aspect] ?? [])].map((name) => (episode: Features) => episode[aspect].has(name)),
  ).filter(
    (has) =>
      group.every(has) &&
      others.failures.filter(has).length < RARE.failures * others.failures.length &&
      others.successes.filter(has).length <= RARE.successes * others.successes.length,
  );
  return signs.length === 0
    ? null
    : (episode) => 2 * signs.filter((has) => has(episode)).length > signs.length;
}

export function oddsFrom({ gone, stayed, chance }: Relief): number {
  const cured = Math.max(0, gone - 2 * chance);
  return Math.max(ODDS.least, Math.min(ODDS.most, ODDS.gone ** cured * ODDS.stayed ** stayed));
}
