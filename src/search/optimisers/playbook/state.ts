import type { Played, StopReason } from "../../../core/optimiser.js";
import type { Noise } from "./pass-rates.js";
import type { Relief } from "./symptoms.js";

/** A train episode, with the edits that its candidate had. */
export interface Episode extends Played {
  edits: string[];
}

export type Change =
  | { op: "add"; text: string }
  | { op: "replace"; target: string; text: string }
  | { op: "remove"; target: string };

export interface Rejection {
  cause: "invalid" | "repeat" | "no_help" | "narrow" | "net_loss" | "redundant" | "untested";
  reason: string;
}

export type Edit = Change & {
  /** `r1`, `r2` and so on. A rule has the id of the edit that wrote it. */
  id: string;
  round: number;
  /** The request that it answered, among those of its round. */
  slot: number;
  /** How many edits that reply had. The more, the fewer of its tasks each is meant for. */
  among: number;
  /** The failed episodes that the request showed, and their tasks. */
  promptedBy: string[];
  tasks: string[];
  /** Other tasks that failed like those that it helped. A general rule helps them too, and a narrow one does not. */
  kin: string[];
  /** The episodes of its first test, with it and without it. */
  trials: { with: string[]; without: string[] };
  relief: Relief;
  triedAlone: boolean;
  rejection: Rejection | null;
};

/** Two scored trials of a task in the harm check, whose rules were drawn by lot. */
export interface Pair {
  task: string;
  /** By id, 1 for each rule that only the first had, and -1 for each that only the second had. */
  sides: Record<string, number>;
  /** The first's reward less the second's. */
  difference: number;
}

export interface PlaybookState {
  /** The candidate that the rules follow: the baseline, or the best of an earlier run. */
  base: string;
  /** The base with the rules that are expected to pay, and its estimated gain, after each round. */
  leaders: { candidate: string; gain: number; episodes: number }[];
  edits: Edit[];
  episodes: Episode[];
  pairs: Pair[];
  /** A task is listed once for each answered request that showed its failure. */
  attempts: string[];
  /** The rules that were last found to be needed beside all the others. */
  needed: string[];
  /** Whether the rules that were set aside as narrow have had their second chance. */
  recalled: boolean;
  /** What the rounds so far have shown of the benchmark, and the share of helpful edits that help several tasks. */
  noise: Noise;
  generality: number;
  /** The edits that are expected to pay. The last leader has these. */
  chosen: string[];
  /** How many of `episodes` are from an earlier run. */
  inherited: number;
  /** How many requests this run has made. */
  requests: number;
  /** Why the last round found nothing to do. */
  stopped: StopReason | null;
}

export const idsOf = (edits: readonly Edit[]): string[] => edits.map(({ id }) => id);

/** The edits that write a rule, passed their first test, and have not been rejected since. */
export function liveEdits({ edits }: PlaybookState): Edit[] {
  return edits.filter((edit) => edit.op !== "remove" && edit.rejection === null);
}

/** The rules that these edits leave: each one written, unless another of them replaces or removes it. */
export function rulesFrom(edits: readonly Edit[]): (Edit & { text: string })[] {
  const gone = new Set(edits.flatMap((edit) => (edit.op === "add" ? [] : edit.target)));
  return edits.flatMap((edit) => (edit.op === "remove" || gone.has(edit.id) ? [] : edit));
}

export function instructionWith(base: string, edits: readonly Edit[]): string {
  const lines = rulesFrom(edits).map(({ text }) => `- ${text}`);
  return lines.length === 0 ? base : `${base}\n\nFollow these rules too:\n${lines.join("\n")}`;
}

export function attemptsAt({ attempts }: PlaybookState, task: string): number {
  return attempts.filter((shown) => shown === task).length;
}

export function rewardsOf(episodes: readonly Played[]): number[] {
  return episodes.map(({ reward }) => reward).filter((reward) => reward !== null);
}

/** Whether a task has yet to be played with all of the playbook as it now stands. */
export function isStale(state: PlaybookState, task: string): boolean {
  const ids = idsOf(liveEdits(state));
  return !state.episodes.some((one) => one.task === task && ids.every((id) => one.edits.includes(id)));
}
