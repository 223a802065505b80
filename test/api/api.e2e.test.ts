import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError, readResult, readStatus, startRun, submitRun, watchRun } from "pawl";
import { expect, onTestFinished, test, vi } from "vitest";
import { expectExampleToLearn } from "../support/example.js";
import { ROOT, Sandbox, until } from "../support/pawl.js";
import { gate, quiz } from "../support/quiz.js";

/** A quiz whose sandbox is this process's PAWL_HOME too. */
async function quizHere() {
  const q = await quiz();
  const env = q.box.environment();
  for (const name of Object.keys({ ...process.env, ...env })) vi.stubEnv(name, env[name]);
  onTestFinished(() => void vi.unstubAllEnvs());
  return q;
}

test("the example optimises on its own benchmark, and its process ends by itself", async () => {
  const box = new Sandbox();
  onTestFinished(() => box.close());
  await expectExampleToLearn(box, join(ROOT, "examples", "own-benchmark", "run.mjs"));
  const [{ run_id }] = await box.json(["list"]);
  expect(existsSync(join(box.folder, "runs", run_id, "report.html"))).toBe(true);
});

test("an aborted run lets its calls finish, and the command line goes on with it", async () => {
  const q = await quizHere();
  const { hook, open } = gate(q.requests, 5);
  q.hook = hook;
  const stop = new AbortController();
  const run = await startRun({ config: q.config, evaluate: "train", runId: "e1", signal: stop.signal });
  await until("a call in flight", () => q.requests.length >= 5);
  for await (const status of watchRun(run.id)) {
    expect(status).toMatchObject({ run_id: "e1", job: "eval", status: "running" });
    break;
  }
  stop.abort();
  open();
  expect(await run.ended).toBe("interrupted");
  expect(await readResult("e1")).toMatchObject({ status: "running", evaluation: null });

  await q.box.json(["resume", "e1"]);
  expect(q.requests).toHaveLength(2 * 8);
  const written = readFileSync(join(q.box.folder, "runs", "e1", "result.json"), "utf8");
  expect(await readResult("e1")).toEqual(JSON.parse(written));
});

test("a submitted run waits for a worker, and bad input stores nothing", async () => {
  const { config, requests } = await quizHere();
  const first = await Promise.allSettled([readStatus("r1"), readResult("r1")]);
  expect(first).toMatchObject(
    Array(2).fill({ reason: { message: expect.stringContaining("no run named r1") } }),
  );
  const large = { config, runId: "r1", overrides: { "algorithm.max_steps": 1_000 } };
  await expect(startRun(large)).rejects.toThrow(/has no budget.*\n.*yes: true/);
  await expect(startRun({ config, runId: "r1", overrides: { "run.concurency": 2 } })).rejects.toThrow(
    /concurency/,
  );
  for (const overrides of [{ "agent.llm.api_key": "sk-one" }, { "agent.llm": { api_key: "sk-one" } }]) {
    await expect(startRun({ config, runId: "r1", overrides })).rejects.toThrow("cannot give an api_key");
  }
  expect(Object.values(process.env)).not.toContain("sk-one");
  await expect(readStatus("r1")).rejects.toThrow(InputError);

  const overrides = { ...large.overrides, "run.budget": { usd: 2 }, "run.concurrency": undefined };
  expect(await submitRun({ ...large, overrides })).toBe("r1");
  expect(await readStatus("r1")).toMatchObject({ status: "no_worker", rounds: 1_000, budget: { usd: 2 } });
  await expect(submitRun({ config, runId: "r1" })).rejects.toThrow("exists already");
  expect(requests).toEqual([]);
});
