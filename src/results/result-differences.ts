import { isDeepStrictEqual } from "node:util";
import type { Role } from "../core/experiment.js";
import { some } from "../core/figures.js";
import type { Result, Score } from "./result-types.js";

export interface Compared {
  result: Result;
  score: Score;
}

export interface Differences {
  /** The two were measured with different yardsticks, so a gap need not be the agent's. */
  unlike: string[];
  warnings: string[];
}

type Aspect = [name: string, describe: (side: Compared) => unknown];

function model(role: Role): Aspect {
  // An unused model made no difference, as with a judge on tasks that have no judged criteria.
  return [role, ({ result, score }) => score.cost.by_role[role] && result.provenance.models[role]?.model];
}

function params(role: Role): Aspect {
  return [
    `${role}'s parameters`,
    ({ result, score }) => score.cost.by_role[role] && result.provenance.models[role]?.params,
  ];
}

const YARDSTICKS: Aspect[] = [
  ["engine", ({ result: { provenance } }) => `${provenance.engine.name} ${provenance.engine.version}`],
  ["benchmark's settings", ({ result }) => result.provenance.settings ?? {}],
  ["kind of model replies", ({ result }) => (result.scripted ? "scripted" : "real")],
  model("simulator"),
  model("judge"),
];

const SETTINGS: Aspect[] = [
  params("simulator"),
  params("judge"),
  model("target"),
  params("target"),
  ["tool protocol", ({ result }) => result.provenance.tool_protocol],
  ["step limit", ({ result }) => result.provenance.max_steps],
  ["turn limit", ({ result }) => result.provenance.max_turns],
  ["task timeout", ({ result }) => result.provenance.task_timeout ?? "none"],
  ["number of trials", ({ score }) => score.trials],
];

function differing(aspects: readonly Aspect[], a: Compared, b: Compared): string[] {
  const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return aspects.flatMap(([name, describe]) => {
    const [first, second] = [describe(a), describe(b)];
    if (first === undefined || second === undefined || isDeepStrictEqual(first, second)) return [];
    return `They differ in the ${name}: ${show(first)} in ${a.result.run_id}, ${show(second)} in ${b.result.run_id}.`;
  });
}

export function sharedTasks(a: Compared, b: Compared): string[] {
  return Object.keys(a.score.tasks).filter((task) => Object.hasOwn(b.score.tasks, task));
}

function taskDifferences(a: Compared, b: Compared): string[] {
  const shared = sharedTasks(a, b).length;
  if (shared === a.score.task_count && shared === b.score.task_count) return [];
  const sizes = [a, b].map(({ result, score }) => `${result.run_id} has ${score.task_count}`).join(", ");
  return [`They differ in their tasks: ${sizes}, and ${shared} are in both. Only those can be paired.`];
}

function dataDifferences(a: Compared, b: Compared): string[] {
  const [first, second] = [a.result.provenance.data, b.result.provenance.data];
  const changed = Object.keys({ ...first, ...second }).filter((file) => first[file] !== second[file]);
  return changed.length > 0 ? [`They differ in their data: ${some(changed)}.`] : [];
}

export function differencesOf(a: Compared, b: Compared): Differences {
  return {
    unlike: [...taskDifferences(a, b), ...dataDifferences(a, b), ...differing(YARDSTICKS, a, b)],
    warnings: differing(SETTINGS, a, b),
  };
}
