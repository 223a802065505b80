import { mean } from "../../../core/mean.js";
import type { SearchSoFar } from "../../../core/optimiser.js";
import { passed } from "../../../core/outcome.js";
import { assess, type Worth } from "./assess.js";
import {
  attemptsAt,
  type Edit,
  type Episode,
  type PlaybookState,
  type Rejection,
  rewardsOf,
  rulesFrom,
} from "./state.js";

/** Episode ids, and their mean reward. Null if none was scored. */
export interface TrialsReport {
  episodes: string[];
  mean: number | null;
}

export interface EditReport {
  id: string;
  op: Edit["op"];
  /** Null for a removal. */
  text: string | null;
  /** The rule that it replaces or removes. */
  target: string | null;
  round: number;
  /** The failed episodes that the model was shown. */
  prompted_by: string[];
  /** Its first test, on their tasks: with it, and fresh trials of its parent. */
  trials: { with: TrialsReport; without: TrialsReport };
}

export interface RuleReport extends EditReport {
  text: string;
  /** The estimated change in the score that it brings, from 0 to 1, and the standard deviation of that. */
  effect: number;
  deviation: number;
  /** The train tasks that it more likely than not fixed, and broke. */
  helped: string[];
  harmed: string[];
  /** Every later episode that had it, on other tasks than those that prompted it. */
  elsewhere: TrialsReport;
  /** A failure that prompted it, and its best episode of the same task. */
  example: { failed: string; passed: string } | null;
}

/** `search.playbook` in the result. */
export interface PlaybookReport {
  /** The candidate that the rules follow. */
  base: string;
  /** The winner's rules, in its order. */
  rules: RuleReport[];
  /** The edits that left no mark on the winner, each with the reason. */
  rejected: (EditReport & { cause: Rejection["cause"] | "replaced"; reason: string })[];
  /** The model's removals that were carried out. */
  removals: EditReport[];
  /** The tasks that still fail after `max_attempts` requests. */
  given_up: string[];
  /** After each round: the best candidate, its estimated gain on train, and the episodes played so far. */
  leaders: PlaybookState["leaders"];
}

function trialsReport(episodes: readonly Episode[]): TrialsReport {
  const rewards = rewardsOf(episodes);
  return {
    episodes: episodes.map(({ episode }) => episode),
    mean: rewards.length > 0 ? mean(rewards) : null,
  };
}

const named = ({ episodes }: PlaybookState, ids: readonly string[]): Episode[] =>
  episodes.filter(({ episode }) => ids.includes(episode));

function editReport(state: PlaybookState, edit: Edit): EditReport {
  return {
    id: edit.id,
    op: edit.op,
    text: edit.op === "remove" ? null : edit.text,
    target: edit.op === "add" ? null : edit.target,
    round: edit.round,
    prompted_by: edit.promptedBy,
    trials: {
      with: trialsReport(named(state, edit.trials.with)),
      without: trialsReport(named(state, edit.trials.without)),
    },
  };
}

function ruleReport(
  state: PlaybookState,
  { edit, effect, deviation, help, breakage }: Worth,
  text: string,
): RuleReport {
  const likely = (chances: ReadonlyMap<string, number>): string[] =>
    [...chances].filter(([, chance]) => chance > 0.5).map(([task]) => task);
  const had = state.episodes.filter(({ edits }) => edits.includes(edit.id));
  const [example] = named(state, edit.promptedBy)
    .flatMap((failed) =>
      had
        .filter(({ task, reward }) => task === failed.task && (reward ?? 0) > (failed.reward ?? 0))
        .map((better) => ({
          failed,
          better,
          rank: Number(passed(better.reward)) + (help.chances.get(failed.task) ?? 0),
        })),
    )
    .sort((a, b) => b.rank - a.rank);
  return {
    ...editReport(state, edit),
    text,
    effect,
    deviation,
    helped: likely(help.chances),
    harmed: likely(breakage.chances),
    elsewhere: trialsReport(had.filter(({ task }) => !edit.tasks.includes(task))),
    example: example ? { failed: example.failed.episode, passed: example.better.episode } : null,
  };
}

export function playbookReport(search: SearchSoFar, state: PlaybookState): PlaybookReport {
  const { worths, tasks } = assess(search, state);
  const chosen = worths.filter(({ edit }) => state.chosen.includes(edit.id));
  const texts = new Map(rulesFrom(chosen.map(({ edit }) => edit)).map(({ id, text }) => [id, text]));
  const others = state.edits.filter(({ id }) => !texts.has(id));
  const applied = (edit: Edit): boolean => edit.op === "remove" && !edit.rejection && !texts.has(edit.target);
  const why = (edit: Edit): Pick<PlaybookReport["rejected"][number], "cause" | "reason"> => {
    if (edit.rejection) return { cause: edit.rejection.cause, reason: edit.rejection.reason };
    if (edit.op === "remove") return { cause: "net_loss", reason: `${edit.target} helps more than it harms` };
    if (state.chosen.includes(edit.id)) return { cause: "replaced", reason: "a later rule replaced it" };
    return { cause: "net_loss", reason: "it passed its first test, but was not shown to pay on all tasks" };
  };
  return {
    base: state.base,
    rules: chosen.flatMap((worth) => {
      const text = texts.get(worth.edit.id);
      return text === undefined ? [] : ruleReport(state, worth, text);
    }),
    rejected: others
      .filter((edit) => !applied(edit))
      .map((edit) => ({ ...editReport(state, edit), ...why(edit) })),
    removals: others.filter(applied).map((edit) => editReport(state, edit)),
    given_up: tasks
      .filter(({ task, score }) => score < 0.5 && attemptsAt(state, task) >= search.algorithm.maxAttempts)
      .map(({ task }) => task),
    leaders: state.leaders,
  };
}
