// What a round does when there is nothing to propose: it spends episodes on what is still unsure.
import { type Assessment, assess, reassess, TAKEN_OUT } from "./assess.js";
import { inDoubt, playPairs, survey, traceChanges } from "./check.js";
import { prune, unproven } from "./prune.js";
import { screen } from "./screen.js";
import { type Edit, isStale, liveEdits, type PlaybookState } from "./state.js";
import { playPlaybook, type Round } from "./trials.js";
import { isTooLong, keyOf } from "./vet.js";

/** A task is taken to pass once it has had this many trials. */
const TRIALS_TO_PASS = 3;
const PAIRS_A_STEP = 30;
/** Narrow rules come back only if this many episodes for each task are left, in which to look for their harm. */
const TO_RECALL = 4;

/** The rules that were set aside, but for those that have passed another test since. */
function narrowRules({ edits }: PlaybookState): Edit[] {
  const passed = edits.filter(({ rejection }) => !rejection || TAKEN_OUT.includes(rejection.cause));
  const latest = new Map(passed.map((edit) => [keyOf(edit), edit]));
  return [...latest.values()].filter(({ rejection }) => rejection?.cause === "narrow");
}

/** The rules that were only tried beside others, one of which may have spoilt them, for tasks that still fail. */
function overlooked({ search, state }: Round, { tasks }: Assessment): Edit[] {
  const failing = tasks.filter(({ score }) => score < 0.5).map(({ task }) => task);
  const settled = new Set(state.edits.filter(({ triedAlone }) => triedAlone).map(keyOf));
  const waiting = state.edits.filter(
    (edit) => edit.op === "add" && edit.rejection?.cause === "no_help" && !settled.has(keyOf(edit)),
  );
  const hopeful = waiting.filter((edit) => edit.tasks.every((task) => failing.includes(task)));
  return [...new Map(hopeful.map((edit) => [keyOf(edit), edit])).values()].slice(
    0,
    2 * search.algorithm.candidatesPerRound,
  );
}

/** Takes the most useful step that there is. `left` is what the whole search may still play. */
export async function verify(round: Round, known: Assessment, left: number): Promise<void> {
  const { search, state } = round;
  const doubted = inDoubt(known);
  const unreached = known.tasks.filter(({ task, score }) => score < 0.5 && isStale(state, task));
  const unscored = state.episodes.filter(({ reward }) => reward === null);
  const seldomPlayed = known.tasks.filter(
    ({ task, current }) =>
      current.length + unscored.filter((one) => one.task === task).length < TRIALS_TO_PASS,
  );
  const isAmple = doubted.length === 0 || left > 2 * search.train.length;
  const again = overlooked(round, known);
  const narrow = state.recalled ? [] : narrowRules(state);

  if (doubted.length > 0 && unreached.length > 0) {
    await playPlaybook(round, unreached);
    const now = assess(search, state);
    await traceChanges(round, now, inDoubt(now));
  } else if (isAmple && seldomPlayed.length > 0) {
    await playPlaybook(round, seldomPlayed);
  } else if (isAmple && again.length > 0) {
    for (const edit of again) edit.rejection = null;
    await screen(round, again, known, { apart: true });
    await survey(round, again, known);
  } else if (narrow.length > 0 && left > TO_RECALL * search.train.length) {
    state.recalled = true;
    for (const edit of narrow) {
      if (!isTooLong(round, [...liveEdits(state), edit])) edit.rejection = null;
    }
    await playPairs(round, assess(search, state), PAIRS_A_STEP);
  } else if (isAmple && unproven(round, known).length > 0) {
    await prune(round, known);
  } else if (doubted.length > 0) {
    await traceChanges(round, known, doubted);
    for (let step = 0; step < 2; step++) await playPairs(round, reassess(search, state), PAIRS_A_STEP);
  }
}
