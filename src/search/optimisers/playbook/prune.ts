// A rule that once helped may be needless now, because another says the same. Only taking it out can show that.
import { count } from "../../../core/figures.js";
import type { Assessment, Worth } from "./assess.js";
import { compare, tally } from "./pass-rates.js";
import { helpOf } from "./reach.js";
import { type Episode, idsOf, liveEdits, rulesFrom } from "./state.js";
import { noRelief } from "./symptoms.js";
import { playFresh, type Round } from "./trials.js";

const MOST_TASKS = 3;
const STEPS = 4;
/** By the chance that a rule does nothing for its tasks: it is needed below the first, and goes above the second. */
const IDLE = { needed: 0.4, needless: 0.88 };

/** The rules that have yet to be taken out on trial, each with the tasks that it most surely helped. */
export function unproven({ state }: Round, { worths }: Assessment): { worth: Worth; tasks: string[] }[] {
  const rules = idsOf(rulesFrom(liveEdits(state)));
  return worths.flatMap((worth) => {
    const helped = [...worth.help.chances].filter(([, chance]) => chance > 0.5).sort((a, b) => b[1] - a[1]);
    const { id } = worth.edit;
    if (rules.length < 2 || !rules.includes(id) || state.needed.includes(id) || helped.length === 0)
      return [];
    return { worth, tasks: helped.slice(0, MOST_TASKS).map(([task]) => task) };
  });
}

/** Plays each such rule's tasks without it. At most one goes, since two may each be needless only beside the other. */
export async function prune(round: Round, known: Assessment): Promise<void> {
  const { state } = round;
  const tests = unproven(round, known).map((one) => ({ ...one, played: [] as Episode[] }));
  const idle = ({ worth, tasks, played }: (typeof tests)[number]): number =>
    helpOf(
      tasks.map((task) => {
        const current = known.tasks.find((view) => view.task === task)?.current ?? [];
        const withIt = tally(current.filter(({ edits }) => edits.includes(worth.edit.id)));
        const without = tally(played.filter((one) => one.task === task));
        return { ...compare(known.noise, withIt, without).down, task, tie: "own" as const };
      }),
      { among: 1, relief: noRelief() },
      known.generality,
    ).idle;

  for (let step = 0; step < STEPS; step++) {
    const open = tests.filter(
      (test) => step === 0 || (idle(test) > IDLE.needed && idle(test) < IDLE.needless),
    );
    const wanted = open.flatMap((test) => {
      const edits = liveEdits(state).filter((edit) => edit !== test.worth.edit);
      return test.tasks.map((task) => ({ test, edits, task }));
    });
    for (const [index, episode] of (await playFresh(round, wanted)).entries()) {
      wanted[index]?.test.played.push(episode);
    }
  }
  const needless = tests.filter((test) => idle(test) >= IDLE.needless);
  state.needed.push(...tests.filter((test) => !needless.includes(test)).map(({ worth }) => worth.edit.id));
  const [weakest] = needless.sort((a, b) => a.worth.net - b.worth.net);
  if (!weakest) return;
  const reason = `the other rules do its work: its tasks did as well in ${count(weakest.played.length, "trial")} without it`;
  weakest.worth.edit.rejection = { cause: "redundant", reason };
}
