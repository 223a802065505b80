import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { HoldError } from "../../src/core/hold.js";
import { HOG, stageFaults, TRIGGERS } from "./faulty-python.js";
import { calling, type Stage, stageForTest } from "./stage.js";

const calculating = (expression: string) => calling([["calculate", JSON.stringify({ expression })]]);

/** Plays one troublesome episode among sound ones, which must all pass. */
async function amongOthers(stage: Stage, expression: string) {
  const troubled = stage.play("0", calculating(expression)).catch((error: unknown) => {
    if (error instanceof HoldError) return error.hold;
    throw error;
  });
  const others = await Promise.all(["1", "2", "3", "4", "5"].map((task) => stage.play(task)));
  expect(others.map((outcome) => outcome.reward)).toEqual([1, 1, 1, 1, 1]);
  return troubled;
}

test("a bridge that dies on one task every time holds that episode with Python's last words", async () => {
  const bridges = stageFaults();
  const stage = await stageForTest();
  expect(await amongOthers(stage, TRIGGERS.dies)).toEqual({
    cause: "engine_failed",
    scope: "episode",
    message: expect.stringMatching(/exited with status 70.*the engine is on fire/s),
    wayOut: expect.stringMatching(
      /pawl resume <run>.*pawl resolve <run> --episode <episode> --unscored --reason/,
    ),
  });
  await stage.close();
  expect(bridges.pids().length).toBeGreaterThanOrEqual(3);
  expect(bridges.running()).toEqual([]);
});

test("a bridge that hangs on one task holds that episode, and says where Python was", async () => {
  stageFaults();
  vi.stubEnv("PAWL_BRIDGE_TIMEOUT", "2");
  expect(await amongOthers(await stageForTest(), TRIGGERS.sleeps)).toMatchObject({
    cause: "engine_failed",
    message: expect.stringMatching(/gave no answer for 2 s.*in calculate/s),
  });
});

test("a tool call that hogs the interpreter for longer than task_timeout is the Target's fault alone", async () => {
  const stage = await stageForTest({ set: { "benchmark.task_timeout": 1 } });
  expect(await amongOthers(stage, HOG)).toMatchObject({
    reward: 0,
    termination: "task_timeout",
    transcript: expect.arrayContaining([
      expect.objectContaining({ calls: [expect.objectContaining({ name: "calculate" })] }),
    ]),
  });
});

test("rubbish on the bridge's output, an error in one thread and a clock going back cost no other episode anything", async () => {
  stageFaults();
  const stage = await stageForTest();
  expect(await amongOthers(stage, TRIGGERS.printsRubbish)).toMatchObject({ termination: "user_stop" });
  expect(await amongOthers(stage, TRIGGERS.raises)).toMatchObject({
    scope: "episode",
    message: expect.stringMatching(/Traceback.*the engine gave up/s),
  });
  expect(stage.losses).toEqual([]);
});

test("a bridge that is killed in the middle of a conversation gives the same outcome when it is played again", async () => {
  const bridges = stageFaults();
  const stage = await stageForTest();
  const undisturbed = await stage.play("0");
  const killAt = stage.scripted.requests.length + 3;
  stage.scripted.hook = ({ index }) => {
    if (index === killAt) for (const pid of bridges.running()) process.kill(pid, "SIGKILL");
  };
  expect(await stage.play("0")).toEqual(undisturbed);
  expect(stage.losses).toEqual([expect.stringContaining("SIGKILL")]);
});

test("the bridge is given no key", async () => {
  const bridges = stageFaults();
  for (const name of ["OPENAI_API_KEY", "FLASHRSI_AGENT_API_KEY", "ANY_NAME"]) vi.stubEnv(name, "sk-planted");
  await stageForTest();
  expect(bridges.environments()).toEqual([expect.stringContaining("PYTHONHASHSEED")]);
  expect(bridges.environments().join()).not.toContain("sk-planted");
});

test("a task file that changes after loading holds the run until it is put back", async () => {
  const stage = await stageForTest();
  const file = join(stage.scripted.dataPath, "tasks.json");
  const original = readFileSync(file);
  stage.scripted.hook = ({ index }) => void (index === 1 && appendFileSync(file, " "));
  const held = { hold: { cause: "data_changed", scope: "run", message: expect.stringContaining(file) } };
  await expect(stage.play("0")).rejects.toMatchObject(held);

  const asked = stage.scripted.requests.length;
  await expect(stage.play("1")).rejects.toMatchObject(held);
  expect(stage.scripted.requests).toHaveLength(asked);

  writeFileSync(file, original);
  expect((await stage.play("0")).reward).toBe(1);
});
