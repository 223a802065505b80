import { expect, test } from "vitest";
import { judgeVerdicts } from "../../src/episode/judge.js";
import { HELLO, inTurn, rig } from "../models/rig.js";

const REFUND = "Agent refuses the refund.";
const TOTAL = "Agent states the total.";

function results(...verdicts: [expectedOutcome: string, metExpectation: unknown][]): string {
  return JSON.stringify({
    results: verdicts.map(([expectedOutcome, metExpectation]) => ({
      expectedOutcome,
      reasoning: "A } brace.",
      metExpectation,
    })),
  });
}

const USUAL = results([REFUND, true], [TOTAL, false]);

async function judge(...contents: string[]) {
  const { ask, received } = await rig(inTurn(...contents.map((content) => ({ content }))));
  const unreadable: string[] = [];
  const judging = { asks: 3, onUnreadable: (problem: string) => unreadable.push(problem) };
  const ending = await judgeVerdicts(ask, HELLO, [REFUND, TOTAL], judging).catch((error: unknown) => error);
  return { ending, unreadable, sent: received.map(({ text }) => text) };
}

test.each([
  ["bare", USUAL],
  ["in a code fence", `\`\`\`json\n${USUAL}\n\`\`\``],
  ["after a sentence", `Here is my {"honest" view: ${USUAL} That is all {}.`],
  ["after a draft in its reasoning", `<think>${results([REFUND, true], [TOTAL, true])}</think>${USUAL}`],
  ["given as text", results([REFUND, "True"], [TOTAL, "false"])],
  ["in another order", results([TOTAL, false], ["agent refuses the refund", true])],
  ["in other words", results(["No refund", true], ["Total told", false])],
])("verdicts %s are read", async (_, content) => {
  const { ending, unreadable } = await judge(content);
  expect(ending).toEqual([true, false].map((met) => ({ met, reasoning: "A } brace." })));
  expect(unreadable).toEqual([]);
});

test.each([
  "",
  "Both were met.",
  "{}",
  '{"results": []}',
  results([REFUND, true]),
  results([REFUND, true], [REFUND, true]),
  results([REFUND, true], [TOTAL, true], [TOTAL, false]),
  results([REFUND, true], [TOTAL, "partly"]),
  results([REFUND, true], [TOTAL, null]),
  USUAL.slice(0, -3),
])("%j is counted and asked for again, then leaves the episode unscored", async (content) => {
  expect(await judge(content, USUAL)).toMatchObject({ ending: { length: 2 }, unreadable: { length: 1 } });
  const { ending, unreadable, sent } = await judge(content);
  expect(ending).toMatchObject({ termination: "judge_fault", reward: null });
  expect([unreadable.length, new Set(sent).size]).toEqual([3, 3]);
});

test("a judge that loops on an opening brace is asked again, without reading it once for each", async () => {
  expect(await judge('{"a":'.repeat(50_000), USUAL)).toMatchObject({ unreadable: { length: 1 } });
});
