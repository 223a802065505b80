import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { gateSpec } from "../../src/control/gate.js";
import { gateFiles } from "../../src/results/gate/files.js";
import type { Result } from "../../src/results/result.js";
import { readResultFile, scorecardOf } from "../../src/results/scorecard.js";
import { failures } from "../audit/archive.js";
import { ROOT } from "../support/pawl.js";
import { quiz } from "../support/quiz.js";
import { WarmSandbox } from "../support/warm.js";

const level = (n: number) => ["--agent.instruction", `Answer at level ${n}.`];

test("a gate needs only a result.json: it passes, fails, holds and goes on, and is audited", async () => {
  const made = await quiz({}, new WarmSandbox());
  const { box, config } = made;
  const read = (...path: string[]) => readFileSync(join(box.folder, ...path), "utf8");
  const evaluated: Result = await box.json(["eval", "--config", config, "--split", "train", ...level(3)]);
  // A task has been renamed since, and the baseline's store is another's.
  const baseline = JSON.stringify({ ...evaluated, run_id: "elsewhere" }).replaceAll(
    '"q0"',
    '"<old> & `q0` @all"',
  );
  writeFileSync(join(box.folder, "baseline.json"), baseline);
  const gate = (...flags: string[]) =>
    box.pawl([
      "gate",
      "--config",
      config,
      "--baseline",
      "baseline.json",
      "--junit",
      "ci/junit.xml",
      "--markdown",
      "gate.md",
      ...flags,
    ]);

  const before = made.requests.length;
  const unchanged = await gate(...level(3), "--agent.llm.temperature", "0.5");
  expect(unchanged, unchanged.stderr).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("The gate passed."),
  });
  expect(made.requests.length - before).toBe(2 * 8);
  expect(unchanged.stdout).toMatch(
    /Changed since the baseline: models.target.params.temperature .*\nNew tasks: q0.\nRemoved tasks: <old>/,
  );
  expect(read("ci", "junit.xml")).toContain('name="&lt;old&gt; &amp; `q0` @all"><skipped');
  expect(read("gate.md")).not.toMatch(/<old>|@all/);

  // The key is refused just as the failed tasks are played again.
  const outageAt = made.requests.length + 2 * 8;
  made.hook = () =>
    made.requests.length > outageAt ? respond(401, { error: { message: "No." } }) : undefined;
  expect((await gate(...level(1), "--run-id", "worse", "--must-pass", "q9")).status).toBe(3);
  expect(read("ci", "junit.xml")).toContain('failures="0" errors="1"');
  made.hook = undefined;
  const resumed = await box.pawl(["resume", "worse", "--json"]);
  expect(resumed.status, resumed.stderr).toBe(4);
  const result: Result = JSON.parse(resumed.stdout);
  expect(result.evaluation).toMatchObject({ mean_reward: 0.5, trials: 1 });
  const outcomes = Object.fromEntries(result.gate?.tasks.map(({ task, outcome }) => [task, outcome]) ?? []);
  expect(outcomes).toMatchObject({ q1: "passed", q2: "regressed", q7: "regressed", q9: "passed" });
  expect(read("runs", "worse", "junit.xml")).toBe(gateFiles(result).junit);
  expect(read("runs", "worse", "junit.xml")).toContain('failures="5" errors="0"');
  expect(read("runs", "worse", "gate.md")).toContain(
    "| q2 | 1 of 1 | 0 of 1 | 0 of 4 | worse than in the baseline |",
  );

  await box.json(["audit", "export", "worse", "--out", "worse.tar.gz"]);
  expect(await failures(join(box.folder, "worse.tar.gz"))).toEqual({});
  expect((await box.pawl(["list"])).stdout).toMatch(/^worse .* 50\.0%/m);
});

test("a baseline or a flag that cannot serve is refused before any call", async () => {
  const { box, config, requests } = await quiz({}, new WarmSandbox());
  execFileSync("tar", ["-xzf", join(ROOT, "test", "release", "0.1.0.tar.gz"), "-C", box.folder]);
  const released = await readResultFile(join(box.folder, "desk.result.json"));
  expect(scorecardOf(released, "desk")).toMatchObject({ kind: "run", split: "test", scripted: true });
  const tasks = Object.keys(scorecardOf(released, "desk").score.tasks);
  writeFileSync(join(box.folder, "other.json"), JSON.stringify(released).replaceAll(`"${tasks[0]}"`, '"q9"'));
  writeFileSync(join(box.folder, "empty.json"), "{}");
  for (const [flags, message] of [
    ["absent.json", "Cannot read absent.json"],
    ["empty.json", "empty.json is not a result.json"],
    ["desk.result.json", "none of the tasks"],
    ["other.json --must-pass x*", "No task matches --must-pass x*"],
    ["other.json --margin 5%", "--margin is"],
    ["other.json", "The baseline ran on"],
  ] as const) {
    const { status, stderr } = await box.pawl([
      "gate",
      "--config",
      config,
      "--junit",
      "j.xml",
      "--baseline",
      ...flags.split(" "),
    ]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
  expect([requests, existsSync(join(box.folder, "j.xml"))]).toEqual([[], false]);
});

test("must-pass tasks are those that the benchmark marks and those named, in any split", () => {
  const pool = ["a", "b1", "b2", "c"].map((id) => ({ id, mustPass: id === "c" }));
  const request = { baseline: { score: { tasks: { a: [1], gone: [1] } } }, margin: 0, mustPass: ["b*"] };
  const splits = { train: ["b1", "c"], dev: [], test: ["a", "b2"] };
  const spec = gateSpec(request as never, { pool } as never, splits, { kind: "eval", split: "test" });
  expect(spec).toMatchObject({ mustPass: ["b1", "c", "b2"], removed: ["gone"] });
});
