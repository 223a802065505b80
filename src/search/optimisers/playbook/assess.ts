// All that the episodes so far say: of each task under the playbook, and of each rule's worth.
import { points } from "../../../core/figures.js";
import { mean, sum } from "../../../core/mean.js";
import type { SearchSize } from "../../../core/optimiser.js";
import { attribute, type Suspect, type TaskView } from "./attribution.js";
import { expectedScore, fitNoise, type Noise, tally } from "./pass-rates.js";
import { breakageOf, type Clue, type Help, helpOf, type Reach } from "./reach.js";
import { type Contrast, sideEffects } from "./side-effects.js";
import { type Edit, type Episode, liveEdits, type PlaybookState } from "./state.js";

/** The share of helpful edits that help more than one task, until a search shows its own. It counts as this many. */
export const GENERALITY = { usual: 0.75, rules: 5 };

export interface Worth {
  edit: Edit;
  help: Help;
  breakage: Reach;
  /** The tasks that it may well have broken: those of a rule that it replaced, and those it was blamed for. */
  risks: readonly string[];
  /** The estimated change in the train score that it brings, and the standard deviation of that. */
  effect: number;
  deviation: number;
  /** Its effect less the price of its length. */
  net: number;
}

export interface Assessment {
  noise: Noise;
  generality: number;
  /** With the score that each is expected to have under all the live edits. */
  tasks: (TaskView & { score: number })[];
  worths: Worth[];
}

/** The edits that were ever in the playbook. One that was taken out still explains the episodes that had it. */
function suspectsOf(state: PlaybookState): Suspect[] {
  const takenOut = state.edits.filter(
    ({ rejection }) => rejection?.cause === "net_loss" || rejection?.cause === "redundant",
  );
  return [...liveEdits(state), ...takenOut].map((edit) => {
    const related = state.edits.filter((other) =>
      other.op === "remove" ? other.target === edit.id : edit.op === "replace" && edit.target === other.id,
    );
    return { edit, risks: related.flatMap(({ tasks }) => tasks) };
  });
}

/** The pairs of the harm check, but for those that a rule's known effect on the task would explain. */
function contrastsOf(state: PlaybookState, ids: readonly string[], views: readonly TaskView[]): Contrast[] {
  const movers = new Map(views.map((view) => [view.task, view.movers]));
  return state.pairs.flatMap((places) => {
    const [first, second] = places.map((place) => state.episodes[place]);
    if (first?.reward == null || second?.reward == null) return [];
    const side = (id: string): number => Number(first.edits.includes(id)) - Number(second.edits.includes(id));
    if (movers.get(first.task)?.some((id) => side(id) !== 0)) return [];
    return { sides: ids.map(side), difference: first.reward - second.reward };
  });
}

function addedLength({ edits }: PlaybookState, edit: Edit): number {
  const length = (one?: Edit): number => (one && one.op !== "remove" ? one.text.length : 0);
  return length(edit) - length(edits.find(({ id }) => edit.op === "replace" && id === edit.target));
}

export function assess({ train, algorithm }: SearchSize, state: PlaybookState): Assessment {
  const byTask = new Map<string, Episode[]>(train.map((task) => [task, []]));
  for (const episode of state.episodes) if (episode.reward !== null) byTask.get(episode.task)?.push(episode);
  const suspects = suspectsOf(state);
  const { noise, generality } = state;
  const tasks = [...byTask].map(([task, episodes]) => {
    const view = attribute(noise, suspects, task, episodes);
    return Object.assign(view, { score: expectedScore(noise, tally(view.current)) });
  });

  const reaches = suspects.map(({ edit, risks }) => {
    const clues = (way: "up" | "down", own: readonly string[]): Clue[] =>
      tasks.map(({ task, findings }) => {
        const { ratio, size } = findings.get(edit.id)?.[way] ?? { ratio: 1, size: 0 };
        return { ratio, size, task, own: own.includes(task) };
      });
    return {
      edit,
      risks,
      help: helpOf(clues("up", edit.tasks), edit.among, generality),
      breakage: breakageOf(clues("down", risks)),
    };
  });
  const ids = suspects.map(({ edit }) => edit.id);
  const doubts = reaches.map(({ help }) => help.idle + help.narrow);
  const elsewhere = sideEffects(doubts, contrastsOf(state, ids, tasks), noise.dispersion);
  // The harm check plays tasks that pass, and only those have a score to lose.
  const exposed = mean(tasks.map(({ score }) => score));
  const worths = reaches.map((reach, index): Worth => {
    const { help, breakage, edit } = reach;
    const side = elsewhere[index] ?? { mean: 0, variance: 0 };
    const effect = (help.total - breakage.total) / train.length + exposed * side.mean;
    const variance = (help.variance + breakage.variance) / train.length ** 2 + exposed ** 2 * side.variance;
    const price = (algorithm.lengthPenalty * addedLength(state, edit)) / 1000;
    return { ...reach, effect, deviation: Math.sqrt(variance), net: effect - price };
  });
  return { noise, generality, tasks, worths: worths.filter(({ edit }) => !edit.rejection) };
}

/** Rejects the rules whose worth is a standard deviation below nothing, and assesses the rest. */
export function reassess(size: SearchSize, state: PlaybookState): Assessment {
  const known = assess(size, state);
  const losers = known.worths.filter(({ net, deviation }) => net < -deviation);
  for (const { edit, effect } of losers) {
    const reason = `it does not pay for its length: its effect on all tasks is about ${points(effect)} points`;
    edit.rejection = { cause: "net_loss", reason };
  }
  return losers.length > 0 ? assess(size, state) : known;
}

/** Learns from the search itself how noisy the benchmark is, and how much to expect of the model's next edit. */
export function calibrate(state: PlaybookState, { tasks, worths }: Assessment): void {
  state.noise = fitNoise(tasks.flatMap(({ groups }) => groups));
  const helpful = sum(worths.map(({ help }) => 1 - help.idle));
  const general = helpful - sum(worths.map(({ help }) => help.narrow));
  state.generality = (general + GENERALITY.usual * GENERALITY.rules) / (helpful + GENERALITY.rules);
}
