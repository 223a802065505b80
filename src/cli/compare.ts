import { InputError } from "../core/errors.js";
import { print, printJson, tell } from "../core/terminal.js";
import { FORMATS } from "../results/compare/formats.js";
import { comparisonTable } from "../results/compare/table.js";
import { buildResult, type Result } from "../results/result.js";
import { readResultFile, scorecardOf } from "../results/scorecard.js";
import { withStore } from "../store/open.js";

export interface CompareOptions {
  format: keyof typeof FORMATS | "json";
  json?: boolean;
  force?: boolean;
}

/** A run's id has no slash. Files alone need no store. */
function readResult(name: string): Promise<unknown> {
  const isFile = /[\\/]|\.json$/i.test(name);
  return isFile ? readResultFile(name) : withStore((store) => buildResult(store, name));
}

/** What the JSON of two runs has beside the table: their comparison, and both scores whole. */
function wholeScores(results: readonly Result[]) {
  const [a, b] = results.map(({ run_id, scripted, test, evaluation }) => ({
    run_id,
    scripted,
    ...(test?.selected ?? evaluation),
  }));
  return { a, b };
}

/** Compares each run's winner or evaluation with the first's, task by task. */
export async function compare(names: string[], { format, json, force }: CompareOptions): Promise<void> {
  const twice = names.length > 2 && names.find((name, at) => names.indexOf(name) !== at);
  if (twice)
    throw new InputError(`${twice} is named twice, which would count as two seeds.\nName each run once.`);
  const results: unknown[] = [];
  for (const name of names) results.push(await readResult(name));
  const cards = names.map((name, at) => ({ ...scorecardOf(results[at], name), name }));
  const idsDiffer = new Set(cards.map(({ run_id }) => run_id)).size === cards.length;
  const table = comparisonTable(idsDiffer ? cards.map((card) => ({ ...card, name: card.run_id })) : cards, {
    force,
  });
  for (const warning of table.warnings) tell(`Warning: ${warning}`);
  if (!json && format !== "json") return print(FORMATS[format](table));
  const pair = names.length === 2 && { ...table.runs[1]?.comparison, ...wholeScores(results as Result[]) };
  printJson({ ...table, ...pair });
}
