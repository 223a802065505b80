import fc from "fast-check";
import { expect, test } from "vitest";
import { markdownText } from "../../src/results/markdown.js";
import { chanceOfSoFew } from "../../src/results/stats/fisher.js";
import { playGate } from "./play.js";

/** One word a task: `!` if it must pass, the baseline's trials, `>`, and the gate's, whose last repeats. `?` is unscored. */
function gate(words: string, margin?: number) {
  const rewards = (marks = "") =>
    [...marks].map((mark) => (mark === "?" ? null : mark === "h" ? 0.5 : Number(mark)));
  const tasks = words
    .trim()
    .split(/ +/)
    .map((word) => {
      const [baseline = [], now = []] = word.replace("!", "").split(">").map(rewards);
      return {
        baseline,
        mustPass: word.startsWith("!"),
        play: () => (now.length > 1 ? now.shift() : now[0]) ?? null,
      };
    });
  return playGate(tasks, margin);
}

const fine = (n: number) => " 1>1".repeat(n);

test.for([
  ["an unchanged agent is played once", `0>0 ${fine(7)}`, "pass", 8],
  ["a fall from 100% to a floor of 50% on 8 tasks", `${"1>0 ".repeat(4)}${fine(4)}`, "regression", 24],
  ["two broken tasks of 8", `1>0 1>0 ${fine(6)}`, "regression", 16],
  ["one broken task, which one baseline trial cannot show", `1>0 ${fine(7)}`, "pass", 12],
  ["one broken task, which four baseline trials show", `1111>0 ${fine(7)}`, "regression", 12],
  ["bad luck, cleared in one round", `1>01 1>01 1>01 ${fine(5)}`, "pass", 14],
  ["a drop within the margin", `1111>0 1111>0 ${fine(38)}`, "pass", 40],
  ["a drop in partial rewards", `h>0 h>0 h>0 ${fine(5)}`, "regression", 20],
  ["a must-pass task that fails, within the margin", `!1>0 ${fine(39)}`, "regression", 44],
  ["a must-pass task that is new", `!>0 ${fine(7)}`, "regression", 12],
  ["a must-pass task that fails once", `!1>01 ${fine(39)}`, "pass", 42],
  ["a must-pass task that fails half of its further trials", `!1>01010 ${fine(39)}`, "regression", 44],
  ["a new task that fails", `>0 ${fine(7)}`, "pass", 8],
  ["an unscored trial is played again", `1>?1 ${fine(7)}`, "pass", 10],
  ["no score at all", "1>? 1>? 1>?", "undecided", 15],
  ["no score where the drop could be", `1>? ${fine(7)}`, "undecided", 12],
  ["no score in the further trials", `1>0? 1>0? ${fine(6)}`, "undecided", 16],
  ["no score for a must-pass task", `!1>0? ${fine(39)}`, "undecided", 44],
] as const)("%s", ([, words, verdict, episodes]) => {
  expect(gate(words)).toMatchObject({ verdict, episodes });
});

test("the margin is the user's", () => {
  expect(gate(`1>0 1>0 ${fine(6)}`, 0.25).verdict).toBe("pass");
});

test("the exact test agrees with counting", () => {
  const broken = { before: [1], after: [0, 0, 0, 0] };
  expect(chanceOfSoFew([broken, broken])).toBeCloseTo(1 / 25);
  // Fisher's tea tasting: three or four right of four, 17 ways of 70.
  expect(chanceOfSoFew([{ before: [1, 1, 1, 0], after: [1, 0, 0, 0] }])).toBeCloseTo(17 / 70);
  expect(chanceOfSoFew([{ before: [0], after: [0, 0] }])).toBe(1);
});

test("no text becomes markup, a link or a mention in Markdown", () => {
  const text = fc.string({ unit: fc.constantFrom(..."a1 _*`|<>[]()!#@:\\&~\n\u001b".split(""), "www.") });
  const property = fc.property(text, (given) => {
    const inner = markdownText(given).replace(/^<code>|<\/code>$|&#\d+;/g, "");
    expect(inner).not.toMatch(/[*`|<>[\]!#@\\&~\p{Cc}]|:\S|\b_|_\b|www\./u);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
  expect(markdownText("refund_late-order 2")).toBe("refund_late-order 2");
});
