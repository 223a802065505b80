import { expect, test } from "vitest";
import type { Outcome } from "../../src/core/outcome.js";
import { rulesOf } from "../../src/core/rules.js";
import { labelled, summarise } from "../../src/episode/summary.js";

const customer = (text: string) => ({ from: "customer", text, calls: [] }) as const;
const tool = (write: boolean, error = false) =>
  ({ from: "tool", caller: "agent", callId: "1", name: "t", result: "", write, error }) as const;

function outcome(change: Partial<Outcome>): Outcome {
  const rest = { reason: null, transcript: [], checks: [], labels: [], unchecked: [], breakdown: null };
  return { reward: 0, termination: "user_stop", ...rest, ...change };
}

test.each([
  [{ transcript: [customer("Yes, go ahead. ###STOP###")] }, ["ended_by_customer"]],
  [{ transcript: [customer("Yes please, thank you! ###STOP###")] }, ["ended_by_customer"]],
  [{ transcript: [customer("Thank you, goodbye. ###STOP###")] }, []],
  [{ transcript: [customer("###STOP###")] }, []],
  [{ transcript: [customer("Yes, go ahead. ###STOP###")], reward: 1 }, []],
  [{ termination: "max_steps" }, ["out_of_steps"]],
  [{ termination: "judge_fault", reward: null }, ["judge_fault"]],
])("the ending %j is labelled %j, and keeps its reward", (change, kinds) => {
  const { labels, reward } = labelled(outcome(change), rulesOf({ rules: 2 }));
  expect(labels.map(({ kind }) => kind)).toEqual(kinds);
  expect(reward).toBe(outcome(change).reward);
});

test("a failure that its benchmark does not label names the checks that failed, but not in a released run", () => {
  const checks = [
    { name: "team", passed: false, evidence: "It should be billing." },
    { name: "tone", passed: true, evidence: "It is polite." },
  ];
  const labels = [{ kind: "failed_check", detail: "team: It should be billing." }] as const;
  expect(labelled(outcome({ checks }), rulesOf({ rules: 2 })).labels).toEqual(labels);
  expect(labelled(outcome({ checks }), rulesOf({ rules: 1 })).labels).toEqual([]);
  expect(labelled(outcome({ checks, labels: [...labels] }), rulesOf({ rules: 1 })).labels).toEqual([]);
});

test.each([
  [{ transcript: [tool(true), tool(false)] }, true],
  [{ transcript: [tool(false)] }, false],
  [{ transcript: [tool(true), tool(false, true)] }, false],
  [{ transcript: [tool(true)], termination: "max_steps" }, false],
  [{ transcript: [tool(true)], reward: 1 }, false],
])(
  "a failure is silent only if it ended normally, wrote, and its last tool gave no error (%#)",
  (change, silent) => {
    expect(summarise(outcome(change), [], 0, rulesOf({ rules: 2 })).silent).toBe(silent);
  },
);
