// All that the episodes so far say: of each task under the playbook, and of each rule's worth.
import { points } from "../../../core/figures.js";
import { mean, sum } from "../../../core/mean.js";
import type { SearchSize } from "../../../core/optimiser.js";
import { attribute, type Suspect, type TaskView } from "./attribution.js";
import { expectedScore, fitNoise, type Noise, tally } from "./pass-rates.js";
import { breakageOf, type Clue, doubtOf, type Help, helpOf, type Reach } from "./reach.js";
import { sideEffects } from "./side-effects.js";
import { type Edit, type Episode, liveEdits, type PlaybookState } from "./state.js";

/** The share of helpful edits that help more than one task, until a search shows its own. It counts as this many. */
export const GENERALITY = { usual: 0.75, rules: 6 };

/** A rule that does not pay is set aside when the chance that it is not general passes this. */
const NARROW_ABOVE = 0.7;
export const TAKEN_OUT = ["narrow", "net_loss", "redundant"];

export interface Worth {
  edit: Edit;
  help: Help;
  breakage: Reach;
  /** The tasks that it may well have broken: those of a rule that it replaced, and those it was blamed for. */
  risks: readonly string[];
  /** The estimated change in the score that it brings, and the standard deviation of that. */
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
  const takenOut = state.edits.filter(({ rejection }) => rejection && TAKEN_OUT.includes(rejection.cause));
  return [...liveEdits(state), ...takenOut].map((edit) => {
    const related = state.edits.filter((other) =>
      other.op === "remove" ? other.target === edit.id : edit.op === "replace" && edit.target === other.id,
    );
    return { edit, risks: related.flatMap(({ tasks }) => tasks) };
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

  const live = suspects.filter(({ edit }) => !edit.rejection);
  const reaches = live.map(({ edit, risks }) => {
    const clues = (way: "up" | "down", own: readonly string[], kin: readonly string[]): Clue[] =>
      tasks.map(({ task, findings }) => {
        const { ratio, size } = findings.get(edit.id)?.[way] ?? { ratio: 1, size: 0 };
        return { ratio, size, task, tie: own.includes(task) ? "own" : kin.includes(task) ? "kin" : "other" };
      });
    return {
      edit,
      risks,
      help: helpOf(clues("up", edit.tasks, edit.kin), edit, generality),
      breakage: breakageOf(clues("down", risks, [])),
    };
  });
  // A rule's known effect on a task would explain a pair of its trials.
  const movers = new Map(tasks.map((view) => [view.task, view.movers]));
  const pairs = state.pairs.filter(({ task, sides }) => !movers.get(task)?.some((id) => id in sides));
  const doubts = new Map(reaches.map(({ edit, help }) => [edit.id, doubtOf(help)]));
  const elsewhere = sideEffects(doubts, pairs, noise.dispersion);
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
  return { noise, generality, tasks, worths };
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

/** Takes out the rules that seem to help one task at most. Left in, they would hide failures and blur later tests. */
export function setAside({ worths }: Assessment): void {
  for (const { edit, help, net } of worths) {
    if (net > 0 || doubtOf(help) < NARROW_ABOVE) continue;
    edit.rejection = { cause: "narrow", reason: "it was not shown to help more than one task" };
  }
}

/** Learns from the search itself how noisy the benchmark is, and how much to expect of the model's next edit. */
export function calibrate(state: PlaybookState, { tasks, worths }: Assessment): void {
  state.noise = fitNoise(tasks.flatMap(({ groups }) => groups));
  const helpful = sum(worths.map(({ help }) => 1 - help.idle));
  const general = helpful - sum(worths.map(({ help }) => help.narrow));
  state.generality = (general + GENERALITY.usual * GENERALITY.rules) / (helpful + GENERALITY.rules);
}
