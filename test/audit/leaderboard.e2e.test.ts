import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tunedOn } from "../../src/results/export/tuned-on.js";
import { getRun } from "../../src/store/runs.js";
import { storeRun, temporaryStore } from "../result/stored-run.js";
import { scriptedTau2 } from "../support/tau2.js";
import { WarmSandbox } from "../support/warm.js";
import { submit } from "./submission.js";

test("a submission has all of base, is custom, and names the tasks that the instruction was tuned on", async () => {
  const box = new WarmSandbox();
  const set = { "benchmark.split_counts": { train: 2, dev: 0, test: 1 } };
  const tau2 = await scriptedTau2({ folder: box.folder, set });
  onTestFinished(async () => void (await Promise.all([box.close(), tau2.close()])));
  const file = join(tau2.dataPath, "split_tasks.json");
  const pools = JSON.parse(readFileSync(file, "utf8"));
  const [train, test] = [pools.train.slice(0, 3), pools.test.slice(0, 1)];
  writeFileSync(file, JSON.stringify({ train, test, base: [...train, ...test] }));

  const { run, evaluated, read } = await submit(box, tau2.config, ["--agent.llm.top_p", "0.5"]);
  expect(evaluated.provenance.models).toMatchObject({ target: run.provenance.models.target });
  expect(JSON.stringify(evaluated.provenance.models.target)).toContain("top_p");
  expect(run.selected).not.toBe("c0");
  const submission = read("submission.json");
  expect(submission).toMatchObject({
    submission_type: "custom",
    results: { retail: { pass_4: expect.closeTo(100 * (evaluated.evaluation?.pass_hat_k[4] ?? -1)) } },
    methodology: { verification: { modified_prompts: true, omitted_questions: false } },
  });
  expect(submission.methodology.notes).toContain(
    `tuned on 2 tasks of tau2/retail, of which 2 are scored here: ${run.splits.train.join(", ")}.`,
  );
  expect(submission.methodology.notes).toContain("The models were scripted");
  expect(read("trajectories", submission.trajectory_files.retail).simulations).toHaveLength(4 * 4);

  writeFileSync(join(box.folder, "out", "trajectories", "airline.json"), "{}");
  expect(await box.pawl(["export", "r-base", "--format", "leaderboard", "--out", "out"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("airline.json is not of this submission"),
  });
});

test("an instruction was tuned on the tasks of every search that led to it, and of no other", async () => {
  const { store } = await temporaryStore();
  const sealed = { c0: "1" };
  await storeRun(store, "first", { sealed, train: { c0: "1" }, instruction: "A" });
  await storeRun(store, "second", { sealed, train: { c0: "1 1" }, baseline: "A\n", instruction: "B" });
  await storeRun(store, "later", { sealed, train: { c0: "1 1 1" }, baseline: "B", instruction: "C" });
  const sentences = async (id: string, baseline: string) => {
    await storeRun(store, id, { sealed, baseline, spec: { job: { kind: "eval", split: "all" } } });
    return tunedOn(store, await getRun(store, id));
  };
  expect(await sentences("tuned", "B")).toEqual([
    expect.stringContaining("on 2 tasks"),
    expect.stringContaining("on 1 task "),
  ]);
  expect(await sentences("plain", "Help.")).toEqual([expect.stringContaining("no record")]);
});
