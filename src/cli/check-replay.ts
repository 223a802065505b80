import { checkReplay } from "../control/check-replay.js";
import type { Benchmark } from "../core/benchmark.js";
import { count } from "../core/figures.js";
import { print, printJson } from "../core/terminal.js";
import type { NewRun } from "../store/runs.js";
import { EXIT } from "./exit.js";

/** `--check-replay`. It fails if the agent's second drive differs from its first. */
export async function showReplayCheck(run: NewRun, benchmark: Benchmark, json = false): Promise<number> {
  const { task, modelCalls, differences, warnings } = await checkReplay(run, benchmark);
  const played = `Played the first turn of the task ${task} twice, with writes refused`;
  const lines =
    differences.length === 0
      ? [`${played}. Nothing differs in its ${count(modelCalls, "model call")}, its tool calls or its text.`]
      : [
          `${played}. This differs:`,
          ...differences.map((difference) => `  - ${difference}`),
          "After a kill, such a conversation would begin again and be paid for again.",
          "List a regular expression for each text that may vary under agent.varying.",
        ];
  if (json) printJson({ task, model_calls: modelCalls, differences, warnings });
  else print([...lines, ...warnings.map((warning) => `Warning: ${warning}`)].join("\n"));
  return differences.length === 0 ? EXIT.done : EXIT.failed;
}
