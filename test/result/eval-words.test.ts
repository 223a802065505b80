import { expect, test } from "vitest";
import { prepare } from "../../src/control/prepare.js";
import { conversationText } from "../../src/results/audit/conversation.js";
import { quiz } from "../support/quiz.js";

const job = { kind: "eval", split: "test" } as const;

test("an eval says that test_trials does not apply to it", async () => {
  const { config } = await quiz();
  const notes = async (...overrides: string[]) =>
    (await prepare({ config, overrides, job }, { purpose: "plan", log: () => {} })).notes.join();
  expect(await notes("--benchmark.test_trials=4")).toMatch(
    /1 trial a task.*test_trials.*--benchmark.trials 4/,
  );
  expect(await notes("--benchmark.trials=4")).not.toContain("test_trials");
});

test("only a run's episodes are said to be in the sealed phase", () => {
  const episode = {
    id: "c0.a.0",
    candidate: "c0",
    task: "a",
    trial: 0,
    split: "train",
    phase: "sealed",
    origin: null,
  };
  const outcome = {
    reward: 1,
    termination: "user_stop",
    transcript: [],
    checks: [],
    labels: [],
    unchecked: [],
  };
  expect(conversationText(episode as never, outcome as never, job)).not.toContain("sealed");
  expect(conversationText(episode as never, outcome as never, { kind: "run" })).toContain(
    "in the sealed phase",
  );
});
