// Which failures to ask about. Those that look alike probably share a cause, and one rule that fixes several is
// worth the most.
import { sum } from "../../../core/mean.js";
import { passed } from "../../../core/outcome.js";
import { seedFor, shuffled } from "../../../core/seeded.js";
import { type Assessment, assess } from "./assess.js";
import { type Features, featuresOf, similarity } from "./similarity.js";
import { attemptsAt, isStale, liveEdits } from "./state.js";
import { type Symptoms, symptomOf } from "./symptoms.js";
import { playPlaybook, type Round } from "./trials.js";

/** A failure this like a group's first waits for that group's edits, and is not diagnosed beside it. */
const SAME_CAUSE = 0.6;
/** Each request that did not fix a task makes it less likely that the next will. */
const FADING = 0.75;
/** A group waits while it has less than this share of the first group's promise. */
const WORTH_A_TURN = 0.35;
/** The most episodes of each kind that are read to form groups. */
const MOST_READ = { failures: 80, successes: 30 };
/** Below this expected score, one pass after a failure is taken for luck. */
const SURELY_FAILING = 0.4;
const REGROUPINGS = 2;
/** Two failures are kin if they are this alike, and neither has a far closer match. */
const KIN = { least: 0.5, ofClosest: 0.6 };

export interface Failure {
  task: string;
  episode: string;
  /** How much there is to gain on its task. */
  priority: number;
  /** Whether others in its group plainly failed in the same way, which bad luck would not explain. */
  isTypical?: boolean;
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
  const groups: Failure[][] = [];
  let least = 0;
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
        promise: priority(first) + sum(kin.map((b) => alike(first, b) ** 3 * priority(b))),
      };
    });
    const { first, kin, promise } = options.reduce((best, one) => (one.promise > best.promise ? one : best));
    if (promise < least) break;
    least ||= WORTH_A_TURN * promise;
    const appeal = (b: number): number => (alike(first, b) + 0.2) * priority(b);
    const same = [first, ...kin.filter((b) => alike(first, b) >= SAME_CAUSE)];
    const isTypical = same.length > 2;
    const others = isTypical ? same.slice(1) : kin;
    const members = [first, ...others.sort((a, b) => appeal(b) - appeal(a))].slice(0, size);
    groups.push(failures.flatMap((failure, b) => (members.includes(b) ? { ...failure, isTypical } : [])));
    left = left.filter((b) => !members.includes(b) && !same.includes(b));
  }
  return groups;
}

/** The tasks that failed like one of `tasks`, the most alike first. */
export type KinOf = (tasks: readonly string[]) => string[];

function kinship(failures: readonly Failure[], alike: (a: number, b: number) => number): KinOf {
  const closest = failures.map((_, a) => Math.max(...failures.map((_, b) => (a === b ? 0 : alike(a, b)))));
  const tie = (a: number, b: number): number =>
    alike(a, b) >= KIN.ofClosest * Math.max(closest[a] ?? 0, closest[b] ?? 0) ? alike(a, b) : 0;
  return (tasks) => {
    const places = failures.flatMap(({ task }, place) => (tasks.includes(task) ? place : []));
    return failures
      .map(({ task }, b) => ({ task, likeness: Math.max(...places.map((a) => tie(a, b))) }))
      .filter(({ likeness }) => likeness >= KIN.least)
      .sort((a, b) => b.likeness - a.likeness)
      .map(({ task }) => task);
  };
}

/**
 * Up to `width` groups of failures that are worth a request. A rule added since may have fixed a task, so those
 * that come up are played again first, unless they show a cause that no rule was written for.
 */
export async function chooseGroups(
  round: Round,
  first: Assessment,
  width: number,
): Promise<{ groups: Failure[][]; known: Assessment; kinOf: KinOf; symptoms: Symptoms }> {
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
    const alike = similarity(await features(failures), successes);
    const groups = group(failures, alike, width, search.algorithm.groupSize);
    const targeted = liveEdits(state).flatMap(({ tasks, kin }) => [...tasks, ...kin]);
    const stale = groups
      .flat()
      .filter(({ task, isTypical }) => (!isTypical || targeted.includes(task)) && isStale(state, task));
    if (stale.length > 0 && step < REGROUPINGS) {
      await playPlaybook(round, stale);
      continue;
    }
    const symptoms: Symptoms = new Map();
    for (const members of groups.filter(([one]) => one?.isTypical)) {
      const rest = failures.filter(({ task }) => !members.some((one) => one.task === task));
      const shows = symptomOf(await features(members), { failures: await features(rest), successes });
      if (shows) for (const { task } of members) symptoms.set(task, shows);
    }
    return { groups, known, kinOf: kinship(failures, alike), symptoms };
  }
}
