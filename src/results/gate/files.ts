// A gate's files for CI. The JUnit XML has the elements of Ant's report, which CI systems share.
import { html } from "../html/markup.js";
import { markdownText } from "../markdown.js";
import type { Result } from "../result-types.js";
import type { TaskOutcome } from "./decide.js";
import type { GateResult } from "./gate.js";
import { gateMarkdown, HEADLINES, OUTCOME_WORDS, passesOf, reasonsOf, scoreSentence } from "./text.js";

type Mark = "failure" | "error" | "skipped";

interface TestCase {
  name: string;
  mark: Mark | null;
  message: string;
  /** What was seen of a failure. */
  details?: string;
}

const MARKS: Record<TaskOutcome, Mark | null> = {
  passed: null,
  flaky: null,
  failed: "skipped",
  unscored: "skipped",
  regressed: "failure",
  must_pass_failed: "failure",
};

const OVERALL = "no worse than the baseline";

function casesOf(gate: GateResult, { evaluation }: Result): TestCase[] {
  const failures = new Map(evaluation?.failures.map((failure) => [failure.task, failure]));
  const tasks = gate.tasks.map(({ task, outcome, baseline, first, again }): TestCase => {
    const { reason, labels = [] } = failures.get(task) ?? {};
    const seen = [reason ?? [], labels.map(({ kind, detail }) => `${kind}: ${detail}`)].flat().join("\n");
    const passes = `Passed in the baseline: ${passesOf(baseline)}; now: ${passesOf([...first, ...again])}.`;
    return {
      name: task,
      mark: MARKS[outcome],
      message: `${OUTCOME_WORDS[outcome]}. ${passes}`,
      details: seen.slice(0, 2_000),
    };
  });
  const overall: TestCase =
    gate.verdict === "undecided"
      ? { name: OVERALL, mark: "error", message: reasonsOf(gate).join(" ") }
      : { name: OVERALL, mark: gate.worse ? "failure" : null, message: scoreSentence(gate) };
  return [
    overall,
    ...tasks,
    ...gate.removed_tasks.map(
      (name): TestCase => ({ name, mark: "skipped", message: "removed since the baseline" }),
    ),
  ];
}

function junit(benchmark: string, cases: readonly TestCase[]): string {
  const many = (mark: Mark): number => cases.filter((each) => each.mark === mark).length;
  const counts = html`tests="${cases.length}" failures="${many("failure")}" errors="${many("error")}"`;
  const lines = cases.map(({ name, mark, message, details }) => {
    const inner = mark && html`<${mark} message="${message}">${details}</${mark}>`;
    return html`    <testcase classname="${benchmark}" name="${name}">${inner}</testcase>\n`;
  });
  const suite = html`  <testsuite name="pawl gate" ${counts} skipped="${many("skipped")}">\n${lines}  </testsuite>`;
  // XML cannot hold these two, even as references.
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${counts}>\n${suite}\n</testsuites>\n`.replace(
    /[\ufffe\uffff]/g,
    "\ufffd",
  );
}

/** The JUnit XML and the Markdown. A gate that has not finished gives an error, so that no reader takes it for a pass. */
export function gateFiles(result: Result, whyUnfinished = ""): { junit: string; markdown: string } {
  const { gate, provenance, run_id } = result;
  if (gate)
    return {
      junit: junit(provenance.benchmark, casesOf(gate, result)),
      markdown: gateMarkdown(gate, result.scripted ? ["The models were scripted."] : []),
    };
  const message = `The run ${run_id} has not finished. ${whyUnfinished}`.trim();
  return {
    junit: junit(provenance.benchmark, [{ name: OVERALL, mark: "error", message }]),
    markdown: `### ${HEADLINES.undecided}\n\n${markdownText(message)}\n`,
  };
}
