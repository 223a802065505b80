// The gate's rule, as pure functions. docs/gate.md explains it and gives its error rates.
import { passed } from "../../core/outcome.js";
import { chanceOfSoFew } from "../stats/fisher.js";
import { mean, type Rewards, sum } from "../stats/mean.js";

/** Suspect tasks are played again in up to this many rounds, with this many trials in each. */
export const RECHECK = { rounds: 2, trials: 2 };
const MOST_CHANCE = 0.05;
/** How two tests share that chance. The further trials show a few broken tasks best, and the first play a wide, shallow drop. */
const SHARES = { again: 0.8, first: 0.2 };
const NOISE = 1e-9;

export interface TaskTrials {
  task: string;
  must_pass: boolean;
  /** Empty for a task that the baseline does not have. */
  baseline: Rewards;
  first: Rewards;
  again: Rewards;
}

export type TaskOutcome = "passed" | "flaky" | "failed" | "regressed" | "must_pass_failed" | "unscored";

export interface GateDecision {
  /** `undecided`: the answer depends on episodes that have no score. */
  verdict: "pass" | "regression" | "undecided";
  /** Mean rewards on the tasks that both sides scored, from the first play alone. Null if there are none. */
  before: number | null;
  after: number | null;
  /** The most often that an unchanged agent does this badly. Null unless the drop passed the margin. */
  chance: number | null;
  /** The drop passed the margin, and the further trials confirmed it. */
  worse: boolean;
  tasks: (TaskTrials & { outcome: TaskOutcome })[];
}

/** A task's scored trials. If its first play gave none, the next one that did takes its place. */
function scoredTrials(trials: TaskTrials) {
  const scored = (rewards: Rewards): number[] => rewards.filter((reward) => reward !== null);
  const [baseline, first, again] = [scored(trials.baseline), scored(trials.first), scored(trials.again)];
  if (first.length === 0) first.push(...again.splice(0, 1));
  return { trials, baseline, first, again, failed: !first.every(passed) };
}

type Task = ReturnType<typeof scoredTrials>;

function measure(trials: readonly TaskTrials[], margin: number) {
  const tasks = trials.map(scoredTrials);
  const paired = tasks.filter(({ baseline, first }) => baseline.length > 0 && first.length > 0);
  const [before, after] = [
    mean(paired.map(({ baseline }) => mean(baseline))),
    mean(paired.map(({ first }) => mean(first))),
  ];
  // Chosen without a look at the baseline, which would favour the tasks on which it was lucky.
  const suspects = new Set(before - after > margin + NOISE ? paired.filter(({ failed }) => failed) : []);
  return { tasks, paired, before, after, suspects };
}

function loss({ baseline, again }: Task): number {
  return again.length === 0 ? 0 : mean(baseline) - mean(again);
}

/** The tasks to play in the next round. None means that the gate can decide. */
export function toPlayAgain(trials: readonly TaskTrials[], margin: number): string[] {
  const { tasks, suspects } = measure(trials, margin);
  const cleared =
    [...suspects].every(({ again }) => again.length > 0) && sum([...suspects].map(loss)) < NOISE;
  const inDoubt = (task: Task): boolean =>
    task.first.length === 0 ||
    (suspects.has(task) && !cleared) ||
    (task.trials.must_pass && task.failed && (task.again.length === 0 || !task.again.every(passed)));
  return tasks.filter(inDoubt).map(({ trials: { task } }) => task);
}

function chanceIfUnchanged(paired: readonly Task[], suspects: readonly Task[], margin: number): number {
  const test = (tasks: readonly Task[], play: keyof typeof SHARES): number =>
    chanceOfSoFew(tasks.map((task) => ({ before: task.baseline, after: task[play] }))) / SHARES[play];
  // A bad first play counts only if the further trials are worse than the baseline too.
  const lasts = mean(suspects.map(loss)) > margin + NOISE;
  return Math.min(1, test(suspects, "again"), lasts ? test(paired, "first") : 1);
}

function outcomeOf(task: Task, blamed: boolean): TaskOutcome {
  const { trials, first, again, failed } = task;
  if (first.length === 0 || (trials.must_pass && failed && again.length === 0)) return "unscored";
  if (!failed) return "passed";
  const mostlyPasses = 2 * again.filter(passed).length > again.length;
  if (trials.must_pass && !mostlyPasses) return "must_pass_failed";
  if (blamed && loss(task) > NOISE) return "regressed";
  return mostlyPasses ? "flaky" : "failed";
}

/** `margin` is a fraction: the drop in mean reward that is allowed. */
export function decide(trials: readonly TaskTrials[], margin: number): GateDecision {
  const { tasks, paired, before, after, suspects } = measure(trials, margin);
  const chance = suspects.size > 0 ? chanceIfUnchanged(paired, [...suspects], margin) : null;
  const worse = chance !== null && chance <= MOST_CHANCE + NOISE;
  const outcomes = tasks.map((task) => ({
    ...task.trials,
    outcome: outcomeOf(task, worse && suspects.has(task)),
  }));

  const unplayed = tasks.filter(({ baseline, first }) => baseline.length > 0 && first.length === 0);
  const mostLost = paired.length * (before - after) + sum(unplayed.map(({ baseline }) => mean(baseline)));
  const unknown =
    paired.length === 0 ||
    (unplayed.length > 0 && mostLost > (margin + NOISE) * (paired.length + unplayed.length)) ||
    [...suspects].some(({ again }) => again.length === 0) ||
    outcomes.some(({ must_pass, outcome }) => must_pass && outcome === "unscored");
  const regression = worse || outcomes.some(({ outcome }) => outcome === "must_pass_failed");
  return {
    verdict: regression ? "regression" : unknown ? "undecided" : "pass",
    before: paired.length > 0 ? before : null,
    after: paired.length > 0 ? after : null,
    chance,
    worse,
    tasks: outcomes,
  };
}
