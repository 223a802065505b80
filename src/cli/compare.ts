import { InputError } from "../core/errors.js";
import { print, tell } from "../core/terminal.js";
import { buildResult } from "../results/result.js";
import { comparisonOf } from "../results/result-comparison.js";
import { type Compared, differencesOf, sharedTasks } from "../results/result-differences.js";
import { endingLines } from "../results/result-endings.js";
import { changeLines, paragraphs, scoreTable, sizeOf } from "../results/summary.js";
import { withStore } from "../store/open.js";
import type { Store } from "../store/tables.js";

async function readSide(store: Store, id: string): Promise<Compared> {
  const result = await buildResult(store, id);
  const score = result.test?.selected ?? result.evaluation;
  if (score) return { result, score };
  throw new InputError(
    `${id} has no score to compare: it is ${result.status}.\n\`pawl status ${id}\` shows how far it got.`,
  );
}

/** Refuses two sides that cannot be compared, and gives what a reader should know of the others. */
function check(a: Compared, b: Compared, force: boolean): string[] {
  const ids = `${a.result.run_id} and ${b.result.run_id}`;
  const again = `\`pawl eval --from ${a.result.run_id} --config FILE\` scores one under the other's experiment.`;
  const benchmarks = [a, b].map(({ result }) => result.provenance.benchmark);
  if (benchmarks[0] !== benchmarks[1]) {
    throw new InputError(`${ids} ran on different benchmarks: ${benchmarks.join(" and ")}.\n${again}`);
  }
  if (sharedTasks(a, b).length === 0) throw new InputError(`${ids} have no task in common.\n${again}`);
  const { unlike, warnings } = differencesOf(a, b);
  if (unlike.length > 0 && !force) {
    const lines = [`${ids} were not measured alike.`, ...unlike, again, "--force compares them as they are."];
    throw new InputError(lines.join("\n"));
  }
  return [...unlike, ...warnings];
}

function notesOn({ result, score }: Compared): string[] {
  const official = (result.test ?? result.evaluation)?.official;
  const chosenOn = result.evaluation?.chosen_on.length ?? 0;
  return [
    sizeOf(score),
    ...(result.scripted ? ["the models were scripted"] : []),
    ...(official ? [] : ["an experiment hold-out, not an official test"]),
    ...(chosenOn > 0 ? [`chosen on ${chosenOn} of these tasks`] : []),
    ...(score.unscored > 0 ? [`${score.unscored} unscored, counted as 0`] : []),
  ];
}

/** Compares B's winner or evaluation with A's, task by task. */
export async function compare(
  a: string,
  b: string,
  options: { json?: boolean; force?: boolean },
): Promise<void> {
  const [first, second] = await withStore((store) => Promise.all([readSide(store, a), readSide(store, b)]));
  const warnings = check(first, second, options.force ?? false);
  for (const warning of warnings) tell(`Warning: ${warning}`);
  const sides = [first, second].map((side) => ({ name: side.result.run_id, ...side }));
  const comparison = comparisonOf({ name: a, ...first }, { name: b, ...second });
  if (options.json) {
    const [before, after] = sides.map(({ result: { run_id, scripted }, score }) => ({
      run_id,
      scripted,
      ...score,
    }));
    print(JSON.stringify({ format: 1, ...comparison, warnings, a: before, b: after }, null, 2));
    return;
  }
  const about = sides.map((side) => `${side.name}: ${notesOn(side).join("; ")}.`);
  print(
    paragraphs(
      [scoreTable(sides)],
      [...about, ...changeLines(comparison)],
      [...endingLines(comparison), comparison.sentence],
    ),
  );
}
