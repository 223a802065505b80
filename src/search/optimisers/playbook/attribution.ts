// Which rule changed which task. Candidates differ in several rules at once, so each task's episodes are split
// by the rule that best explains them, and split again, as in a regression tree.
import { sum } from "../../../core/mean.js";
import { compare, type Move, type Moves, type Noise, tally } from "./pass-rates.js";
import type { Edit, Episode } from "./state.js";

/** The odds, before any episode, that a rule moves a task: one it was written for or blamed for, or any other. */
const ODDS = { own: 1, up: 0.06, down: 0.015 };
const SURE_ENOUGH = 0.6;
const PLAINLY_MOVED = 3;

export interface TaskView {
  task: string;
  /** For each rule, the evidence that is left once other rules have explained what they can. */
  findings: Map<string, Moves>;
  /** The rules that are taken to move this task. */
  movers: string[];
  /** Its episodes, in groups that no rule is known to tell apart. */
  groups: Episode[][];
  /** The group that the whole playbook belongs to. */
  current: Episode[];
}

/** A rule, with the tasks on which a fall is to be looked for. */
export interface Suspect {
  edit: Edit;
  risks: readonly string[];
}

const strength = ({ up, down }: Moves): number => Math.abs(Math.log(up.ratio / down.ratio));

export function attribute(
  noise: Noise,
  suspects: readonly Suspect[],
  task: string,
  episodes: Episode[],
): TaskView {
  const view: TaskView = { task, findings: new Map(), movers: [], groups: [], current: [] };
  const note = (id: string, finding: Moves): void => {
    const known = view.findings.get(id);
    if (!known || strength(finding) > strength(known)) view.findings.set(id, finding);
  };

  function split(group: Episode[], isCurrent: boolean): void {
    const options = suspects
      .map(({ edit, risks }) => {
        const had = group.filter(({ edits }) => edits.includes(edit.id));
        const lacked = group.filter(({ edits }) => !edits.includes(edit.id));
        const moves = compare(noise, tally(lacked), tally(had));
        const upOdds = edit.tasks.includes(task) ? ODDS.own / edit.among : ODDS.up;
        const downOdds = risks.includes(task) ? ODDS.own / 4 : ODDS.down;
        const weight = upOdds * moves.up.ratio + downOdds * moves.down.ratio;
        return { id: edit.id, live: !edit.rejection, had, lacked, moves, odds: upOdds + downOdds, weight };
      })
      // A rule that has yet to play a task may still fix it, if the task is still as it was.
      .filter(({ live, had, lacked }) => lacked.length > 0 && (had.length > 0 || (isCurrent && live)));
    const odds = 1 + sum(options.map((option) => option.odds));
    const weight = 1 + sum(options.map((option) => option.weight));
    const mover = options.find((option) => option.weight / weight > SURE_ENOUGH);
    for (const option of mover ? [mover] : options) {
      const explained = Math.max(1, (weight - option.weight) / (odds - option.odds));
      const left = ({ ratio, size }: Move): Move => ({
        ratio: Math.min(ratio, 1 + (ratio - 1) / explained),
        size,
      });
      note(option.id, { up: left(option.moves.up), down: left(option.moves.down) });
    }
    if (mover) {
      view.movers.push(mover.id);
      split(mover.had, isCurrent && mover.live);
      split(mover.lacked, isCurrent && !mover.live);
    } else {
      // The task may plainly have moved though no one rule can claim it. Then its older episodes are out of date.
      const [likeliest] = options.sort((a, b) => b.weight - a.weight);
      const hasMoved = likeliest && likeliest.had.length > 0 && weight / odds > PLAINLY_MOVED;
      view.groups.push(...(hasMoved ? [likeliest.had, likeliest.lacked] : [group]));
      if (isCurrent) view.current = hasMoved ? likeliest[likeliest.live ? "had" : "lacked"] : group;
    }
  }

  split(episodes, true);
  return view;
}
