// A gate's result in words: for a terminal, and in Markdown for a pull request.

import { count, percent, points, some } from "../../core/figures.js";
import { passed } from "../../core/outcome.js";
import { table } from "../../core/terminal.js";
import { markdownTable, markdownText } from "../markdown.js";
import { endingLines } from "../result-endings.js";
import type { Rewards } from "../stats/mean.js";
import type { TaskOutcome } from "./decide.js";
import type { GateResult } from "./gate.js";

export const HEADLINES: Record<GateResult["verdict"], string> = {
  pass: "The gate passed",
  regression: "The gate failed: a regression",
  undecided: "The gate cannot decide",
};

/** The most serious first. */
export const OUTCOME_WORDS: Record<TaskOutcome, string> = {
  must_pass_failed: "must pass, and failed",
  regressed: "worse than in the baseline",
  unscored: "no score",
  failed: "failed, not counted as a regression",
  flaky: "failed, then mostly passed",
  passed: "passed",
};

const MOST_ROWS = 20;

export function passesOf(rewards: Rewards): string {
  const unscored = rewards.filter((reward) => reward === null).length;
  if (rewards.length === 0) return "-";
  return `${rewards.filter(passed).length} of ${rewards.length - unscored}${unscored > 0 ? `, ${unscored} unscored` : ""}`;
}

export function scoreSentence({ before, after, margin, chance, worse }: GateResult): string {
  if (before === null || after === null) return "No task has a score in both the baseline and this gate.";
  const figures = `The agent scores ${percent(after)}, and the baseline ${percent(before)} on the same tasks (${points(after - before)} points).`;
  const limit = `the margin of ${Number((100 * margin).toFixed(4))} points`;
  if (chance === null) return after < before ? `${figures} That is within ${limit}.` : figures;
  if (!worse)
    return `${figures} That is beyond ${limit}, but playing the failed tasks again did not confirm it: it could be chance.`;
  const odds = percent(Math.max(0.001, chance));
  return `${figures} That is beyond ${limit}, and playing the failed tasks again confirmed it: an unchanged agent does this badly at most ${odds} of the time.`;
}

/** Why the gate decided as it did. These sentences hold none of the user's text. */
export function reasonsOf(gate: GateResult): string[] {
  const many = (outcome: TaskOutcome): number => gate.tasks.filter((task) => task.outcome === outcome).length;
  return [
    ...(many("must_pass_failed") > 0 ? [`${count(many("must_pass_failed"), "must-pass task")} failed.`] : []),
    scoreSentence(gate),
    ...(gate.verdict === "undecided"
      ? [
          "Too many episodes have no score. Fix the simulator, the judge or the budget, and run the gate again.",
        ]
      : []),
    ...endingLines(gate),
  ];
}

/** Tasks that failed in the baseline too are no news, unless they must pass. */
function taskRows({ tasks }: GateResult): string[][] {
  const order = Object.keys(OUTCOME_WORDS);
  const news = tasks
    .filter(
      ({ outcome, baseline }) =>
        outcome !== "passed" && (outcome !== "failed" || baseline.length === 0 || baseline.some(passed)),
    )
    .sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  if (news.length === 0) return [];
  return [
    ["task", "baseline", "first play", "played again", "outcome"],
    ...news
      .slice(0, MOST_ROWS)
      .map(({ task, baseline, first, again, outcome }) => [
        task,
        ...[baseline, first, again].map(passesOf),
        OUTCOME_WORDS[outcome],
      ]),
    ...(news.length > MOST_ROWS ? [[`and ${news.length - MOST_ROWS} more`, "", "", "", ""]] : []),
  ];
}

function changeLines(
  { changes, new_tasks, removed_tasks, skipped_tasks }: GateResult,
  show: (text: string) => string,
): string[] {
  const changed = changes.map(({ setting, values: [before, now] }) => {
    if (setting === "instruction") return "the instruction";
    if (setting.startsWith("data.")) return setting.slice("data.".length);
    return `${setting} (${before ?? "none"} to ${now ?? "none"})`;
  });
  const line = (title: string, items: readonly string[]): string[] =>
    items.length > 0 ? [`${title}: ${some(items.map(show), MOST_ROWS)}.`] : [];
  return [
    ...line("Changed since the baseline", changed),
    ...line("New tasks", new_tasks),
    ...line("Removed tasks", removed_tasks),
    ...line("In the baseline, and not chosen this time", skipped_tasks),
  ];
}

/** Paragraphs for a terminal, with the verdict last. */
export function gateParagraphs(gate: GateResult): string[][] {
  const rows = taskRows(gate);
  return [
    changeLines(gate, String),
    rows.length > 0 ? [table(rows)] : [],
    [...reasonsOf(gate), `${HEADLINES[gate.verdict]}.`],
  ];
}

export function gateMarkdown(gate: GateResult, warnings: readonly string[]): string {
  const rows = taskRows(gate);
  const bullets = [...changeLines(gate, markdownText), ...warnings.map(markdownText)].map(
    (line) => `- ${line}`,
  );
  const parts = [
    `### ${HEADLINES[gate.verdict]}`,
    reasonsOf(gate).join(" "),
    rows.length > 0 ? markdownTable(rows) : "",
    bullets.join("\n"),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
