// What the rules do to other tasks than their own. Every episode here is shared among several rules.
import { sum } from "../../../core/mean.js";
import { seedFor, shuffled } from "../../../core/seeded.js";
import { type Assessment, assess, type Worth } from "./assess.js";
import { doubtOf } from "./reach.js";
import { type Edit, idsOf, liveEdits, rulesFrom } from "./state.js";
import { playFresh, playPlaybook, type Round, type Wanted } from "./trials.js";

/** A rule is in doubt while its worth lies within this many standard deviations of nothing, and is not yet known closely. */
const DOUBT = { deviations: 1.5, closely: 0.006 };
/** The tasks that are played under one draw of the rules. Each draw makes two candidates. */
const TASKS_A_DRAW = 10;
/** How many tasks a new rule plays of its kin, and all new rules of those that pass. */
const SAMPLE = { kin: 4, passing: 4 };

/** By the chance that a rule changed a task: it is a suspect from the first to the last, if they add up to the second. */
const TRACE = { least: 0.12, together: 0.5, sure: 0.85 };

/** A new rule is taken to be general once the chance that it is not falls below this. */
const GENERAL_BELOW = 0.3;

export function inDoubt({ worths }: Assessment): Worth[] {
  const shown = idsOf(rulesFrom(worths.map(({ edit }) => edit)));
  return worths.filter(
    ({ edit, net, deviation }) =>
      shown.includes(edit.id) && deviation > DOUBT.closely && Math.abs(net) < DOUBT.deviations * deviation,
  );
}

/** The tasks that are not known to fail, those with the fewest trials first. */
function passingTasks(round: Round, { tasks }: Assessment): Assessment["tasks"] {
  const { search, state } = round;
  const passing = tasks.filter(
    ({ score }) => score >= Math.min(0.6, Math.max(...tasks.map((t) => t.score)) - 0.2),
  );
  return shuffled(passing, seedFor("passing", search.algorithm.seed, state.episodes.length)).sort(
    (a, b) => a.current.length - b.current.length,
  );
}

/** Tries those of `edits` that passed their first test on their kin, on a few tasks that pass, and on any at risk. */
export async function survey(round: Round, edits: readonly Edit[], known: Assessment): Promise<void> {
  const { search, state } = round;
  const admitted = edits.filter(({ rejection }) => !rejection);
  if (admitted.length === 0) return;
  // A replacement or a removal may undo what its rule did.
  const atRisk = admitted.flatMap(
    (edit) => state.edits.find(({ id }) => edit.op !== "add" && id === edit.target)?.tasks ?? [],
  );
  await playPlaybook(round, [
    ...[...admitted.flatMap(({ kin }) => kin.slice(0, SAMPLE.kin)), ...atRisk].map((task) => ({ task })),
    ...passingTasks(round, known).slice(0, SAMPLE.passing),
  ]);
  const now = assess(search, state);
  const unsure = now.worths.filter(({ edit, help }) => edits.includes(edit) && doubtOf(help) > GENERAL_BELOW);
  await traceChanges(round, now, unsure);
}

/** Two trials of a task: one without `left`, and one without the rest of `varied`. */
function pairOf(round: Round, task: string, varied: readonly Edit[], left: readonly Edit[]): Wanted[] {
  const right = varied.filter((edit) => !left.includes(edit));
  return [left, right].map((out) => ({
    task,
    edits: liveEdits(round.state).filter((edit) => !out.includes(edit)),
  }));
}

/** Where one of several rules may have broken a task, or one of `doubted` fixed it, plays it with each half of them. */
export async function traceChanges(
  round: Round,
  known: Assessment,
  doubted: readonly Worth[],
): Promise<void> {
  const wanted = known.tasks.flatMap(({ task }) => {
    const suspects = known.worths
      .map((worth) => {
        const helped = doubted.includes(worth) ? (worth.help.chances.get(task) ?? 0) : 0;
        return { edit: worth.edit, chance: helped + (worth.breakage.chances.get(task) ?? 0) };
      })
      .filter(({ chance }) => chance > TRACE.least && chance < TRACE.sure)
      .sort((a, b) => b.chance - a.chance);
    if (sum(suspects.map(({ chance }) => chance)) < TRACE.together) return [];
    const varied = suspects.map(({ edit }) => edit);
    const everyOther = varied.filter((_, index) => index % 2 === 0);
    return pairOf(round, task, varied, everyOther);
  });
  await playFresh(round, wanted);
}

/** The harm check: about `count` pairs on tasks that pass, with the doubtful rules dealt between the two by lot. */
export async function playPairs(round: Round, known: Assessment, count: number): Promise<void> {
  const { search, state } = round;
  const varied = inDoubt(known).map(({ edit }) => edit);
  const neutral = passingTasks(round, known).filter(
    ({ movers }) => !varied.some(({ id }) => movers.includes(id)),
  );
  const pairs = Math.min(count, Math.floor(round.left / 2));
  if (varied.length === 0) return;
  const wanted = neutral.slice(0, pairs).flatMap(({ task }, index) => {
    const draw = Math.floor(index / TASKS_A_DRAW);
    const lot = (edit: Edit): boolean =>
      seedFor("lot", search.algorithm.seed, state.episodes.length, draw, edit.id) % 2 === 0;
    // All against none shows soonest whether the rules do harm together.
    return pairOf(round, task, varied, draw === 0 ? varied : varied.filter(lot));
  });
  const played = await playFresh(round, wanted);
  for (let at = 0; at < played.length; at += 2) {
    const [first, second] = [played[at], played[at + 1]];
    if (first?.reward == null || second?.reward == null) continue;
    const side = (id: string): number => Number(first.edits.includes(id)) - Number(second.edits.includes(id));
    const sides = [...first.edits, ...second.edits]
      .map((id) => [id, side(id)])
      .filter(([, one]) => one !== 0);
    state.pairs.push({
      task: first.task,
      sides: Object.fromEntries(sides),
      difference: first.reward - second.reward,
    });
  }
}
