// Which failures to ask about. Those that look alike probably share a cause, and one rule that fixes several is
// worth the most.
import { sum } from "../../../core/mean.js";
import { passed } from "../../../core/outcome.js";
import { seedFor, shuffled } from "../../../core/seeded.js";
import { type Assessment, assess } from "./assess.js";
import { type Features, featuresOf, similarity } from "./similarity.js";
import { attemptsAt, isStale } from "./state.js";
import { playPlaybook, type Round } from "./trials.js";

/** A failure this like a group's first waits for that group's edits, and is not diagnosed beside it. */
const SAME_CAUSE = 0.5;
/** Each request that did not fix a task makes it less likely that the next will. */
const FADING = 0.6;
/** The most episodes of each kind that are read to form groups. */
const MOST_READ = { failures: 80, successes: 30 };
/** Below this expected score, one pass after a failure is taken for luck. */
const SURELY_FAILING = 0.4;
const REGROUPINGS = 2;

export interface Failure {
  task: string;
  episode: string;
  /** How much there is to gain on its task. */
  priority: number;
}

/** The tasks that still fail and have not been given up, each with its latest failure, the most promising first. */
export function openFailures({ search, state }: Round, { tasks, noise }: Assessment): Failure[] {
  const { seed, maxAttempts } = search.algorithm;
  const leastGain = 0.05 + 0.3 * noise.dispersion;
  return shuffled(tasks, seedFor("failures", seed, search.round))
    .flatMap(({ task, score, current }) => {
      const attempts = attemptsAt(state, task);
      const failed = current
        .slice(score < SURELY_FAILING ? -2 : -1)
        .findLast(({ reward }) => !passed(reward));
      if (!failed || 1 - score < leastGain || attempts >= maxAttempts) return [];
      return { task, episode: failed.episode, priority: (1 - score) * FADING ** attempts };
    })
    .sort((a, b) => b.priority - a.priority)
    .slice(0, MOST_READ.failures);
}

/** Up to `count` groups of up to `size` failures, the most promising first. No failure is in two. */
function group(
  failures: readonly Failure[],
  alike: (a: number, b: number) => number,
  count: number,
  size: number,
): Failure[][] {
  const priority = (a: number): number => failures[a]?.priority ?? 0;
  let left = failures.map((_, index) => index);
  const groups: number[][] = [];
  while (groups.length < count && left.length > 0) {
    const nearest = failures.map((_, a) =>
      left.reduce((most, b) => (a === b ? most : Math.max(most, alike(a, b))), 0),
    );
    const options = left.map((first) => {
      // Two belong together unless one has a far closer match, so failures like no other share a group.
      const kin = left.filter(
        (b) => b !== first && alike(first, b) + 0.1 >= 0.6 * Math.max(nearest[first] ?? 0, nearest[b] ?? 0),
      );
      return {
        first,
        kin,
        promise: priority(first) + sum(kin.map((b) => alike(first, b) ** 2 * priority(b))),
      };
    });
    const { first, kin } = options.reduce((best, one) => (one.promise > best.promise ? one : best));
    const appeal = (b: number): number => (alike(first, b) + 0.2) * priority(b);
    // Failures that plainly share a cause need half as many to show it.
    const half = Math.ceil(size / 2);
    const isPlain = kin.filter((b) => alike(first, b) >= SAME_CAUSE).length >= half - 1;
    const members = [first, ...kin.sort((a, b) => appeal(b) - appeal(a))].slice(0, isPlain ? half : size);
    groups.push(members);
    left = left.filter((b) => !members.includes(b) && alike(first, b) < SAME_CAUSE);
  }
  return groups.map((members) => members.flatMap((index) => failures[index] ?? []));
}

/**
 * Up to `width` groups of failures that are worth a request. A rule added since may have fixed a task, so those
 * that come up are played again first, and the rest wait until they do.
 */
export async function chooseGroups(
  round: Round,
  first: Assessment,
  width: number,
): Promise<{ groups: Failure[][]; known: Assessment }> {
  const { search, state } = round;
  const read = new Map<string, Features>();
  async function features(episodes: readonly { episode: string }[]): Promise<Features[]> {
    for (const { episode } of episodes) {
      if (!read.has(episode)) read.set(episode, featuresOf(await search.evidence(episode)));
    }
    return episodes.flatMap(({ episode }) => read.get(episode) ?? []);
  }
  const successes = await features(
    state.episodes.filter(({ reward }) => passed(reward)).slice(0, MOST_READ.successes),
  );
  for (let step = 0, known = first; ; step++, known = assess(search, state)) {
    const failures = openFailures(round, known);
    const groups = group(
      failures,
      similarity(await features(failures), successes),
      width,
      search.algorithm.groupSize,
    );
    const stale = groups.flat().filter(({ task }) => isStale(state, task));
    if (stale.length === 0 || step === REGROUPINGS) return { groups, known };
    await playPlaybook(round, stale);
  }
}
