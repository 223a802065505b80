// Which rule changed which task. Candidates differ in several rules at once, so each task's episodes are split
// by the rule that best explains them, and split again, as in a regression tree.
import { compare, type Move, type Moves, type Noise, type Tally, tally } from "./pass-rates.js";
import type { Edit, Episode } from "./state.js";

/** The odds, before any episode, that a rule moves a task: one it was written for or blamed for, their kin, or any other. */
const ODDS = { own: 1, kin: 0.6, up: 0.06, down: 0.015 };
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

/** How far the evidence leans to one side, as a factor. */
const strength = ({ up, down }: Moves): number => Math.max(up.ratio / down.ratio, down.ratio / up.ratio);

/** For each edit, the rewards of the episodes that had it. */
function talliesByEdit(episodes: readonly Episode[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  for (const { edits, reward } of episodes) {
    if (reward === null) continue;
    for (const id of edits) {
      const known = tallies.get(id);
      if (known) {
        known.won += reward;
        known.trials++;
      } else tallies.set(id, { won: reward, trials: 1 });
    }
  }
  return tallies;
}

export function attribute(
  noise: Noise,
  suspects: readonly Suspect[],
  task: string,
  episodes: Episode[],
): TaskView {
  const view: TaskView = { task, findings: new Map(), movers: [], groups: [], current: [] };

  function split(group: Episode[], isCurrent: boolean): void {
    const [all, tallies] = [tally(group), talliesByEdit(group)];
    const options = [];
    let [odds, weight] = [1, 1];
    for (const { edit, risks } of suspects) {
      if (edit.rejection?.cause === "narrow" && !edit.tasks.includes(task)) continue;
      const had = tallies.get(edit.id) ?? { won: 0, trials: 0 };
      const live = !edit.rejection;
      // A rule that has yet to play a task may still fix it, if the task is still as it was.
      if (had.trials === all.trials || (had.trials === 0 && !(isCurrent && live))) continue;
      const moves = compare(noise, { won: all.won - had.won, trials: all.trials - had.trials }, had);
      const upOdds = edit.tasks.includes(task)
        ? ODDS.own / edit.among
        : edit.kin.includes(task)
          ? ODDS.kin
          : ODDS.up;
      const downOdds = risks.includes(task) ? ODDS.own / 4 : ODDS.down;
      const own = upOdds * moves.up.ratio + downOdds * moves.down.ratio;
      options.push({ id: edit.id, live, had, moves, odds: upOdds + downOdds, weight: own });
      odds += upOdds + downOdds;
      weight += own;
    }
    const likeliest = options.reduce((a, b) => (a && a.weight >= b.weight ? a : b), options[0]);
    const isSure = likeliest !== undefined && likeliest.weight / weight > SURE_ENOUGH;
    for (const option of isSure ? [likeliest] : options) {
      const { id, moves } = option;
      const explained = Math.max(1, (weight - option.weight) / (odds - option.odds));
      const left = { up: unexplained(moves.up, explained), down: unexplained(moves.down, explained) };
      const known = view.findings.get(id);
      if (!known || strength(left) > strength(known)) view.findings.set(id, left);
    }
    // The task may plainly have moved though no one rule can claim it. Then its older episodes are out of date.
    if (!likeliest || !(isSure || (likeliest.had.trials > 0 && weight / odds > PLAINLY_MOVED))) {
      view.groups.push(group);
      if (isCurrent) view.current = group;
      return;
    }
    const had = group.filter(({ edits }) => edits.includes(likeliest.id));
    const lacked = group.filter((episode) => !had.includes(episode));
    if (isSure) {
      view.movers.push(likeliest.id);
      split(had, isCurrent && likeliest.live);
      split(lacked, isCurrent && !likeliest.live);
    } else {
      view.groups.push(had, lacked);
      if (isCurrent) view.current = likeliest.live ? had : lacked;
    }
  }

  split(episodes, true);
  return view;
}

/** What is left of the evidence for a move, when other rules make it `explained` times as likely. */
function unexplained(move: Move, explained: number): Move {
  return move.ratio > 1 ? { ratio: 1 + (move.ratio - 1) / explained, size: move.size } : move;
}
