import fc from "fast-check";
import { expect, test } from "vitest";
import type { Turn } from "../../src/core/transcript.js";
import { evidence } from "../../src/search/optimisers/evidence.js";
import {
  chooseExamples,
  type MetaPromptInput,
  metaPrompt,
} from "../../src/search/optimisers/opro/meta-prompt.js";
import { ALGORITHM } from "../result/stored-run.js";

const BLANK: MetaPromptInput = { history: [], examples: [], algorithm: ALGORITHM, round: 1, slot: 0 };

function prompt(input: Partial<MetaPromptInput>): string {
  return metaPrompt({ ...BLANK, ...input })
    .messages.map(({ content }) => content)
    .join("\n");
}

function toolUse(caller: "agent" | "customer", name: string, result: string): Turn[] {
  return [
    { from: caller, text: null, calls: [{ id: "1", name, arguments: "{}" }] },
    { from: "tool", caller, callId: "1", name, result, error: false, write: false },
  ];
}

const says = (from: "agent" | "customer", text: string): Turn => ({ from, text, calls: [] });

test("the best earlier instructions are shown worst first, out of 100, down to the threshold", () => {
  const scores = { A: 0.5, B: 0.05, C: 0.756, D: 0.3 - 0.2, E: 0.5 };
  const history = Object.entries(scores).map(([instruction, score]) => ({ instruction, score }));
  const shown = (historySize: number): string[] =>
    [
      ...prompt({ history, algorithm: { ...ALGORITHM, historySize } }).matchAll(/text:\n(.)\nscore:\n(\d+)/g),
    ].map(([, name, score]) => `${name}${score}`);
  expect(shown(20)).toEqual(["D10", "E50", "A50", "C76"]);
  expect(shown(2)).toEqual(["A50", "C76"]);
});

test("a conversation is shown with its reward, and without the customer's own tools", () => {
  const transcript = [
    says("customer", "No signal."),
    ...toolUse("customer", "check_sim", "hidden state"),
    ...toolUse("agent", "get_line", "suspended"),
  ];
  const text = prompt({ examples: [{ transcript, reward: 0 }] });
  expect(text).toContain(
    'reward="0">\nCustomer: No signal.\nAgent calls get_line: {}\nTool result: suspended',
  );
  expect(text).not.toMatch(/check_sim|hidden state/);
});

test("long tool results are cut before anything that was said", () => {
  const long = toolUse("agent", "search", "x".repeat(50_000));
  const example = { transcript: [...long, says("agent", "In the middle."), ...long], reward: 1 };
  expect(evidence([example, example], 3000).match(/In the middle\./g)).toHaveLength(2);
});

test("the examples never exceed their cap, and no character is cut in two", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "🙂", "\n"), size: "large" });
  const example = text.map((said) => ({
    transcript: [says("agent", said), ...toolUse("agent", "t", said)],
    reward: 0,
  }));
  const property = fc.property(fc.array(example, { maxLength: 4 }), fc.nat(2000), (examples, limit) => {
    expect(evidence(examples, limit).length).toBeLessThanOrEqual(limit);
    expect(evidence(examples, limit)).not.toMatch(/\p{Cs}/u);
  });
  fc.assert(property, { seed: 5 });
});

test("the optimiser is told the length limit, and what is not its to edit", () => {
  const text = prompt({ algorithm: { ...ALGORITHM, maxInstructionChars: 900 } });
  expect(text).toContain("at most 900 characters");
  expect(text).toMatch(/policy.*tools.*protocol.*not yours to edit/);
});

test("each round and slot has a seed of its own, the same each time", () => {
  const seeds = (): unknown[] =>
    [1, 2, 11].flatMap((round) => [0, 1, 11].map((slot) => metaPrompt({ ...BLANK, round, slot }).seed));
  expect(new Set(seeds()).size).toBe(9);
  expect(seeds()).toEqual(seeds());
});

const episodes = Array.from({ length: 60 }, (_, i) => ({
  id: `e${i}`,
  task: `t${i % 12}`,
  reward: [0, 1, 1, null][i % 4] ?? null,
}));

test("examples are two failures and a success from different tasks, whatever order they are stored in", () => {
  const bySlot = [0, 1, 2, 3].map((slot) => {
    const chosen = chooseExamples(episodes, ALGORITHM, { round: 1, slot });
    expect(chosen.map(({ reward }) => reward)).toEqual([0, 0, 1]);
    expect(new Set(chosen.map(({ task }) => task)).size).toBe(3);
    expect(chooseExamples(episodes.toReversed(), ALGORITHM, { round: 1, slot })).toEqual(chosen);
    return chosen.map(({ id }) => id).join();
  });
  expect(new Set(bySlot).size).toBe(4);
});

test("examples come from what there is, but never from unscored episodes", () => {
  const choose = (reward: number | null, fewShotSize = 3): number =>
    chooseExamples(
      episodes.filter((episode) => episode.reward === reward),
      { ...ALGORITHM, fewShotSize },
      BLANK,
    ).length;
  expect([choose(0), choose(1), choose(null), choose(0, 0)]).toEqual([3, 3, 0, 0]);
});
