import { expect, test } from "vitest";
import { completion, respond } from "../../src/cli/demo/endpoint.js";
import { QUIZ_CALLS, warmQuiz } from "../support/quiz.js";

/** An answer that reports this many tokens. */
function costing(tokens: number, content: string) {
  const answer = completion(
    { body: { model: "m", messages: [] }, text: "", headers: {}, path: "" },
    { content },
  );
  return respond(200, { ...answer, usage: { prompt_tokens: tokens, completion_tokens: 0 } });
}

test("a spent budget holds, is passed by no more than the calls in flight, and can be raised", async () => {
  const q = await warmQuiz();
  q.hook = ({ role }) => (role === "target" ? costing(10_000, "wrong") : undefined);
  const held = await q.box.pawl(q.run("r1", "--run.budget.usd", "0.25"));
  expect(held).toMatchObject({ status: 3, stderr: expect.stringContaining("--run.budget.usd") });
  // Each Target call costs $0.10: the third passes the budget, and one more may be in flight.
  expect([3, 4]).toContain(q.requests.filter(({ role }) => role === "target").length);

  const sent = q.requests.length;
  expect((await q.box.pawl(["resume", "r1"])).status).toBe(3);
  expect(q.requests).toHaveLength(sent);

  q.hook = undefined;
  const result = await q.box.json(["resume", "r1", "--run.budget.usd", "100"]);
  expect(result.search.stop_reason).toBe("rounds");
  expect(q.requests).toHaveLength(QUIZ_CALLS);
});

test("the search stops in time to leave the test its share", async () => {
  const q = await warmQuiz();
  const result = await q.box.json(q.run("r1", "--run.budget.tokens", "9000", "--algorithm.max_steps", "50"));
  expect(result.search).toMatchObject({ stop_reason: "budget" });
  expect(result.search.rounds).toBeGreaterThan(0);
  expect(result.test.selected.unscored + result.test.baseline.unscored).toBe(0);
  expect((await q.box.json(["status", "r1"])).budget.charged_tokens).toBeLessThanOrEqual(9000);
});

test("a candidate that costs far more than foreseen is stopped in mid-round, and is not ranked", async () => {
  const q = await warmQuiz();
  q.hook = ({ role, text }) =>
    role === "target" && text.includes("level 1") ? costing(4_000, "right") : undefined;
  const result = await q.box.json(
    q.run("r1", "--run.budget.tokens", "15000", "--run.concurrency", "1", "--benchmark.test_trials", "6"),
  );
  expect(result).toMatchObject({
    selected: "c0",
    search: { stop_reason: "budget_mid_round" },
    test: { selected: { unscored: 0 } },
  });
  expect(result.candidates[1].train_score).toBeNull();
});

test("a run told to finish on a spent budget sends nothing more, and makes up no score", async () => {
  const q = await warmQuiz();
  expect((await q.box.pawl(q.run("r1", "--run.budget.tokens", "600"))).status).toBe(3);
  const sent = q.requests.length;
  const result = await q.box.json(["resume", "r1", "--finish"]);
  expect(q.requests).toHaveLength(sent);
  expect(result).toMatchObject({
    status: "completed",
    candidates: [{ id: "c0", train_score: null }],
    search: { stop_reason: "told_to_finish" },
    test: { selected: { mean_reward: null, unscored: 2 } },
  });
});

test("a test that the budget cuts short costs winner and baseline the same tasks", async () => {
  const q = await warmQuiz();
  const costly = /about q[89]/;
  q.hook = ({ role, text }) => {
    if (role === "target")
      return costing(
        costly.test(text) ? 1_000 : 1,
        text.includes("level 0") && !costly.test(text) ? "wrong" : "right",
      );
    return role === "optimiser"
      ? costing(1, "<INS>Answer at level 1.</INS>")
      : costing(1, `Tell me ${/about q\d+/.exec(text)}.`);
  };
  const flags = ["--run.budget.tokens", "1500", "--algorithm.max_steps", "1"];

  const held = await q.box.pawl(q.run("r1", ...flags, "--run.concurrency", "1"));
  expect(held).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("leaves the remaining episodes unscored"),
  });
  const { test: sealed } = await q.box.json(["resume", "r1", "--finish"]);
  expect(sealed.selected).toMatchObject({ candidate: "c1", tasks: { q8: [null], q9: [1] } });
  expect(sealed.baseline.tasks).toEqual({ q8: [null], q9: [1] });
});
