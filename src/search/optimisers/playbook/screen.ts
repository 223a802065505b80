// An edit's first test, on the tasks whose failures prompted it. It goes a trial at a time and stops as soon as it
// can. Those tasks were picked for having failed, so an edit passes only by beating fresh trials of its parent.
import { passed } from "../../../core/outcome.js";
import type { Assessment } from "./assess.js";
import { tally } from "./pass-rates.js";
import { featuresOf } from "./similarity.js";
import { type Standing, standings } from "./standing.js";
import { type Edit, type Episode, idsOf, liveEdits, type Rejection } from "./state.js";
import type { Symptoms } from "./symptoms.js";
import { candidateWith, playFresh, type Round } from "./trials.js";
import { isTooLong } from "./vet.js";

/** By the chance that an edit helps. Its test goes on between `hopeless` and `sure`, and must end above `likely`. */
const CHANCE = { hopeless: 0.2, likely: 0.6, sure: 0.8 };
const STEPS = 9;

/** A task to play with some of the edits. With none, it is a trial of the parent. */
interface Try {
  task: string;
  tried: Edit[];
}

const nameOf = (edit: Edit): string =>
  edit.op === "add" ? `add ${edit.id}` : `${edit.op} ${edit.target} (${edit.id})`;

/** Each task goes to the undecided edit that is likeliest to help it, or to the parent when that has had fewer. */
function nextTries(now: readonly Standing[], trials: readonly Episode[]): Try[] {
  const open = now.filter(
    ({ chance, beatsParent }) => chance > CHANCE.hopeless && !(chance > CHANCE.sure && beatsParent),
  );
  return [...new Set(open.flatMap(({ promising }) => promising))].map((task) => {
    const { edit } = open
      .filter(({ promising }) => promising.includes(task))
      .reduce((a, b) => ((b.chances.get(task) ?? 0) > (a.chances.get(task) ?? 0) ? b : a));
    const played = trials.filter((one) => one.task === task);
    const had = played.filter(({ edits }) => edits.includes(edit.id)).length;
    const isParentsTurn = played.every(({ edits }) => edits.length > 0) || played.length < 2 * had;
    return { task, tried: isParentsTurn ? [] : [edit] };
  });
}

function objection({ chance, beatsParent }: Standing, had: Episode[], lacked: Episode[]): Rejection | null {
  if (chance > CHANCE.likely && beatsParent) return null;
  if (tally(had).trials === 0 || (chance > CHANCE.likely && tally(lacked).trials === 0)) {
    return { cause: "untested", reason: "too few of its trials were played and scored" };
  }
  const [score, parents] = [had, lacked]
    .map(tally)
    .map(({ won, trials }) => `${Number(won.toFixed(2))} of ${trials}`);
  const without = lacked.length > 0 ? `, and ${parents} without it` : "";
  return { cause: "no_help", reason: `no clear help: its tasks scored ${score} with it${without}` };
}

/**
 * Tests edits side by side on top of the playbook, and rejects those that do not help. Most do not, so a task's
 * first trial has all of its edits at once, unless they are to be tried `apart`.
 */
export async function screen(
  round: Round,
  edits: Edit[],
  known: Assessment,
  { apart = false, symptoms }: { apart?: boolean; symptoms?: Symptoms },
): Promise<Standing[]> {
  const { search, state } = round;
  const parent = liveEdits(state).filter((edit) => !edits.includes(edit));
  const trials: Episode[] = [];
  let tries = [...new Set(edits.flatMap(({ tasks }) => tasks))].flatMap((task): Try[] => {
    const own = edits.filter(({ tasks }) => tasks.includes(task));
    const together = !apart && !isTooLong(round, [...parent, ...own]);
    return together ? [{ task, tried: own }] : own.map((edit) => ({ task, tried: [edit] }));
  });
  for (let step = 0; step < STEPS && tries.length > 0 && round.left > 0; step++) {
    const parents = [candidateWith(round, parent)];
    const wanted = tries.map(({ task, tried }) => {
      const slot = tried.find((edit) => edit.round === search.round)?.slot;
      candidateWith(round, [...parent, ...tried], { parents, change: tried.map(nameOf).join(", "), slot });
      return { task, edits: [...parent, ...tried] };
    });
    const played = await playFresh(round, wanted);
    trials.push(...played.map((episode, at) => ({ ...episode, edits: idsOf(tries[at]?.tried ?? []) })));
    for (const [at, { task, episode, reward }] of played.entries()) {
      const shows = symptoms?.get(task);
      if (!shows || reward === null || passed(reward)) continue;
      const outcome = shows(featuresOf(await search.evidence(episode))) ? "stayed" : "gone";
      const tried = tries[at]?.tried ?? [];
      for (const { relief } of tried) relief[outcome]++;
      // A symptom that goes away under the parent too was chance.
      if (tried.length === 0 && outcome === "gone") {
        for (const { tasks, relief } of edits) if (tasks.includes(task)) relief.chance++;
      }
    }
    tries = nextTries(standings(edits, trials, known), trials);
  }

  const final = standings(edits, trials, known);
  for (const standing of final) {
    const { edit } = standing;
    const had = trials.filter((one) => one.edits.includes(edit.id));
    const lacked = trials.filter((one) => one.edits.length === 0 && edit.tasks.includes(one.task));
    edit.trials = { with: had.map(({ episode }) => episode), without: lacked.map(({ episode }) => episode) };
    edit.triedAlone = apart || had.some((one) => one.edits.length === 1);
    edit.rejection = objection(standing, had, lacked);
  }
  for (const edit of edits.toReversed()) {
    if (!isTooLong(round, liveEdits(state))) break;
    edit.rejection ??= {
      cause: "invalid",
      reason: "beside the others it would pass algorithm.max_instruction_chars",
    };
  }
  return final;
}
