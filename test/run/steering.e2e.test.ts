import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { until } from "../support/pawl.js";
import { gate, QUIZ_CALLS, quiz, warmQuiz } from "../support/quiz.js";

test("a detached run can be paused and resumed, whatever became of its file, and pays for nothing twice", async () => {
  const q = await quiz();
  const waiting = gate(q.requests, 7);
  q.hook = waiting.hook;
  expect(await q.box.pawl(q.run("r1", "--detach"))).toMatchObject({ status: 0, stdout: "r1\n" });
  await until("the gate", () => q.requests.length >= 8);
  expect(await q.box.json(["status", "r1"])).toMatchObject({ status: "running", phase: "baseline" });

  const again = await q.box.pawl(q.run("r1"));
  expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining("pawl resume r1") });

  expect((await q.box.pawl(["pause", "r1"])).status).toBe(0);
  waiting.open();
  await until("every process to leave", () => q.box.processes().length === 0);
  expect(q.requests).toHaveLength(8);
  expect(await q.box.json(["list"])).toMatchObject([{ run_id: "r1", status: "paused", workers: [] }]);

  writeFileSync(q.config, "algorithm: { max_steps: 9");
  expect((await q.box.pawl(["resume", "r1", "--detach"])).status).toBe(0);
  expect(await q.box.pawl(["status", "r1", "--watch"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("completed"),
  });
  expect(existsSync(join(q.box.folder, "runs", "r1", "result.json"))).toBe(true);
  expect(q.requests).toHaveLength(QUIZ_CALLS);
});

test("two runs share a home; Ctrl-C leaves one with no worker, and cancelling it is final", async () => {
  const q = await quiz();
  q.hook = (request) =>
    request.authorization === "Bearer slow-key-1234" ? new Promise(() => {}) : undefined;
  const slow = q.box.start(q.run("slow"), { FLASHRSI_AGENT_API_KEY: "slow-key-1234" });
  expect(await q.box.json(q.run("quick"))).toMatchObject({ status: "completed", selected: "c2" });

  await until("the slow run's first call", () =>
    q.requests.some(({ authorization }) => authorization?.includes("slow")),
  );
  slow.child.kill("SIGINT");
  expect(await slow.ended).toMatchObject({
    status: 130,
    stderr: expect.stringContaining("pawl resume slow"),
  });
  expect(q.box.processes()).toEqual([]);
  expect((await q.box.pawl(["status", "slow"])).stdout).toContain("no worker is alive");

  expect((await q.box.pawl(["cancel", "slow"])).status).toBe(0);
  expect(await q.box.pawl(["resume", "slow"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("cancelled"),
  });
  expect((await q.box.pawl(["cancel", "quick"])).status).toBe(2);
});

test("a hold names its cause, and resume takes only changes that leave the measurement alone", async () => {
  const q = await warmQuiz();
  const unknownModel = respond(404, { error: { code: "model_not_found", message: "No such model." } });
  q.hook = ({ role }) => (role === "optimizer" ? unknownModel : undefined);
  const held = await q.box.pawl(q.run("r1", "--algorithm.worker.llm.model_name", "optimizer", "--json"));
  expect(held).toMatchObject({ status: 3, stderr: expect.stringContaining("pawl resume r1") });
  expect(JSON.parse(held.stdout).status).toBe("held");
  expect(await q.box.json(["status", "r1"])).toMatchObject({
    status: "held",
    hold: { cause: "endpoint_refused" },
  });

  for (const flags of [
    ["--agent.llm.model_name", "other"],
    ["--benchmark.trials", "2"],
  ]) {
    expect(await q.box.pawl(["resume", "r1", ...flags])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(flags[0].slice(2, 11)),
    });
  }
  expect(await q.box.start(["resume", "r1"], { QUIZ_TASKS: "20" }).ended).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("size has changed"),
  });

  const result = await q.box.json([
    "resume",
    "r1",
    "--algorithm.worker.llm.model_name",
    "optimiser",
    "--run.concurrency=4",
  ]);
  expect(result).toMatchObject({ status: "completed", selected: "c2" });
  expect(result.decisions).toMatchObject([{ kind: "amended", changes: { length: 2 } }, { kind: "resume" }]);
  expect(q.requests).toHaveLength(QUIZ_CALLS + 1);
});

test("--check-only calls no model, --ping calls each role once, and a large run needs --yes", async () => {
  const q = await warmQuiz();
  expect(await q.box.pawl(q.run("r1", "--check-only"))).toMatchObject({
    status: 0,
    stdout: "Ready: train=8, dev=0, test=2\n",
  });
  expect(q.requests).toEqual([]);
  expect((await q.box.pawl(q.run("r1", "--check-only", "--ping"))).status).toBe(0);
  expect(q.requests.map(({ role }) => role).sort()).toEqual(["optimiser", "simulator", "target"]);

  expect(await q.box.pawl(q.run("r1", "--algorithm.max_steps", "300"))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect((await q.box.pawl(q.run("../r1"))).status).toBe(2);
  expect(await q.box.json(["list"])).toEqual([]);
});
