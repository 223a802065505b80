import { expect, onTestFinished, test } from "vitest";
import { scriptedCall } from "../../src/agents/builtin/read-back.js";
import { until } from "../support/pawl.js";
import { scriptedTau2 } from "../support/tau2.js";
import { WarmSandbox } from "../support/warm.js";
import { HOG, stageFaults, TRIGGERS } from "./faulty-python.js";

/** An `eval` of four train tasks, in one of which the Target has `calculate` evaluate `expression`. */
async function troubledEval(expression: string) {
  const sandbox = new WarmSandbox();
  onTestFinished(() => sandbox.close());
  const scripted = await scriptedTau2({
    target: "gold",
    folder: sandbox.folder,
    hook: ({ role, task }) =>
      role === "target" && task === "88" ? scriptedCall("text", "calculate", { expression }) : undefined,
  });
  onTestFinished(scripted.close);
  return { sandbox, command: ["eval", "--config", scripted.config, "--split", "train", "--run-id", "r"] };
}

test("a task that kills the bridge every time holds the run until a person leaves it unscored", async () => {
  const bridges = stageFaults();
  const { sandbox, command } = await troubledEval(TRIGGERS.dies);

  const held = await sandbox.pawl(command);
  expect(held.status, held.stderr).toBe(3);
  expect(held.stderr).toContain("the engine is on fire");
  const episode = /pawl resolve r --episode (\S+) --unscored/.exec(held.stderr)?.[1] ?? "";

  const resolved = await sandbox.pawl([
    "resolve",
    "r",
    "--episode",
    episode,
    "--unscored",
    "--reason",
    "It crashes.",
  ]);
  expect(resolved.status, resolved.stderr).toBe(0);
  const { evaluation } = await sandbox.json(["resume", "r"]);
  expect(evaluation.tasks).toEqual({ 1: [1], 41: [1], 84: [1], 88: [null] });
  expect(bridges.running()).toEqual([]);
});

test.skipIf(process.platform === "darwin")(
  "a bridge ends with a parent that is killed while a tool hogs Python",
  async () => {
    const bridges = stageFaults();
    const { sandbox, command } = await troubledEval(HOG);
    const { child } = sandbox.start(command);
    await until("the hog", bridges.hogging);
    expect(bridges.running()).toHaveLength(1);

    child.kill("SIGKILL");

    await until("the bridge to end", () => bridges.running().length === 0, 10_000);
  },
);
