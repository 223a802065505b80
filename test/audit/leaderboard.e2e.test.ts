import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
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

  const { run, evaluated, read } = await submit(box, tau2.config);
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
});
