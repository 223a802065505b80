import { sum } from "../../../core/mean.js";
import type { Search } from "../../../core/optimiser.js";
import { byTrainScore, grid, trialsFrom } from "../scores.js";
import { type Assessment, assess, calibrate, reassess, setAside } from "./assess.js";
import { inDoubt, survey } from "./check.js";
import { chooseGroups, openFailures } from "./groups.js";
import { requestLimit, roundLimit, searchLimit } from "./limits.js";
import { propose } from "./propose.js";
import { screen } from "./screen.js";
import { idsOf, type PlaybookState } from "./state.js";
import { candidateWith, type Round } from "./trials.js";
import { verify } from "./verify.js";

/** About what it takes to test the edits for one group of failures. */
const EPISODES_A_GROUP = 12;
/** The share of the search's episodes that is kept back for rules in doubt. */
const RESERVE = 0.1;
/** The rules that look best of many have been lucky, so each must pay by this many standard deviations. */
const MARGIN = 0.3;

/** Has edits proposed for `width` groups of failures, tests each on its own tasks, and those that pass on others. */
async function grow(round: Round, before: Assessment, width: number): Promise<void> {
  const { groups, known, kinOf, symptoms } = await chooseGroups(round, before, width);
  const edits = await propose(round, groups);
  for (const { edit, promising } of await screen(round, edits, known, { symptoms })) {
    if (!edit.rejection) edit.kin = kinOf(promising).filter((task) => !edit.tasks.includes(task));
  }
  await survey(round, edits, known);
}

/** Before round 1. With `--from`, the rules go on from an earlier playbook, or follow another optimiser's best. */
async function begin(search: Search, state: PlaybookState): Promise<void> {
  state.inherited = state.episodes.length;
  state.requests = 0;
  state.recalled = false;
  for (const edit of state.edits) edit.round = 0;
  if (state.inherited > 0) return;
  state.base = byTrainScore(search.candidates())[0]?.id ?? state.base;
  const played = await search.play(grid([state.base], search.train, trialsFrom(0, search.trials)));
  state.episodes = played.map((one) => ({ ...one, edits: [] }));
  calibrate(state, assess(search, state));
}

/** Records the candidate with the rules that are expected to pay, which wins if the search ends here. */
function chooseLeader(round: Round): string {
  const { search, state } = round;
  const known = assess(search, state);
  calibrate(state, known);
  if (!state.recalled) setAside(known);
  const paying = reassess(search, state).worths.filter(({ net, deviation }) => net > MARGIN * deviation);
  const edits = paying.map(({ edit }) => edit);
  const candidate = candidateWith(round, edits);
  state.chosen = idsOf(edits);
  state.leaders.push({
    candidate,
    gain: sum(paying.map(({ effect }) => effect)),
    episodes: state.episodes.length,
  });
  return candidate;
}

export async function playRound(search: Search, before: PlaybookState): Promise<PlaybookState> {
  // Episodes and pairs never change, and there are many.
  const { episodes, pairs, ...rest } = before;
  const state = { ...structuredClone(rest), episodes: [...episodes], pairs: [...pairs] };
  if (search.round === 1) await begin(search, state);
  const { algorithm, train, trials } = search;
  const played = state.episodes.length;
  const left = Math.min(await search.episodesLeft(), searchLimit(search) - (played - state.inherited));
  const round = { search, state, left: Math.max(0, Math.min(left, roundLimit(search))) };

  const known = assess(search, state);
  const spare = left - (inDoubt(known).length > 0 ? RESERVE * searchLimit(search) : 0);
  const width = Math.min(
    algorithm.candidatesPerRound,
    Math.round(spare / EPISODES_A_GROUP),
    Math.floor(requestLimit(search) - state.requests),
  );
  const isFailing = openFailures(round, known).length > 0;
  const grows = width > 0 && isFailing;
  await (grows ? grow(round, known, width) : verify(round, known, left));
  const leader = chooseLeader(round);

  state.stopped = null;
  if (!grows && state.episodes.length === played) {
    state.stopped = isFailing || left < 2 ? "max_metric_calls" : "nothing_to_fix";
    // This decides nothing. It gives the winner a train score beside the baseline's.
    if (round.left >= train.length * trials) await search.play(grid([leader], train, trialsFrom(0, trials)));
  }
  return state;
}
