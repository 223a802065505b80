// Where each edit stands in its first test.
import { mean } from "../../../core/mean.js";
import type { Assessment } from "./assess.js";
import { attribute } from "./attribution.js";
import { helpOf } from "./reach.js";
import { type Edit, type Episode, rewardsOf } from "./state.js";

/** A task on which help is less likely than this gets no further trial. */
const WORTH_A_TRIAL = 0.2;

export interface Standing {
  edit: Edit;
  /** The chance that it helps any of its tasks, and each. */
  chance: number;
  chances: ReadonlyMap<string, number>;
  /** The tasks that it may well help. */
  promising: string[];
  /** On those it has had repeated trials, and alone has beaten fresh trials of its parent. */
  beatsParent: boolean;
}

/**
 * `trials` are the test's episodes, each marked with only those of `edits` that it had. A task that passes under
 * the other edits too is no credit to this one.
 */
export function standings(edits: readonly Edit[], trials: readonly Episode[], known: Assessment): Standing[] {
  const views = known.tasks.flatMap(({ task, current }) => {
    const suspects = edits.filter((edit) => edit.tasks.includes(task)).map((edit) => ({ edit, risks: [] }));
    if (suspects.length === 0) return [];
    return attribute(known.noise, suspects, task, [...current, ...trials.filter((one) => one.task === task)]);
  });
  const score = (task: string, had: string): number =>
    mean(rewardsOf(trials.filter((one) => one.task === task && one.edits.join() === had)));
  return edits.map((edit) => {
    const clues = views.flatMap(({ task, findings }) => {
      const up = findings.get(edit.id)?.up;
      return up ? { ...up, task, tie: "own" as const } : [];
    });
    const { idle, chances } = helpOf(clues, edit, known.generality);
    const least = Math.min(WORTH_A_TRIAL, Math.max(...chances.values()));
    const promising = edit.tasks.filter((task) => (chances.get(task) ?? 0) >= least);
    // A task that lacks a scored trial on either side has a lead of NaN, and does not count.
    const leads = promising
      .map((task) => score(task, edit.id) - score(task, ""))
      .filter((lead) => !Number.isNaN(lead));
    const tried = trials.filter((one) => one.edits.includes(edit.id) && promising.includes(one.task));
    return {
      edit,
      chance: 1 - idle,
      chances,
      promising,
      beatsParent: rewardsOf(tried).length > 1 && mean(leads) > 0,
    };
  });
}
