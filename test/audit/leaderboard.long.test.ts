import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../support/pawl.js";
import { scriptedTau2, V101_DATA } from "../support/tau2.js";
import { submit } from "./submission.js";

const reference = process.env.PAWL_PYTHON;

test.skipIf(!reference || !V101_DATA)(
  "upstream's `tau2 submit validate` accepts a submission (needs PAWL_PYTHON and TAU2_DATA_DIR)",
  async () => {
    const box = new Sandbox();
    const set = { "benchmark.split_counts": { train: 2, dev: 0, test: 1 } };
    const tau2 = await scriptedTau2({ folder: box.folder, domain: "airline", data: V101_DATA, set });
    onTestFinished(async () => void (await Promise.all([box.close(), tau2.close()])));
    // Some trials end at once, so that pass^2 and pass^3 are no round numbers.
    tau2.hook = ({ role, task, body }) =>
      role === "simulator" && (Number(task) + (body.seed ?? 0)) % 3 === 0
        ? { content: "Hello. ###STOP###" }
        : undefined;
    const { read } = await submit(box, tau2.config);
    const { pass_1, pass_2 } = read("submission.json").results.airline;
    expect(pass_1).toBeGreaterThan(pass_2);

    const printed = execFileSync(
      join(dirname(reference ?? ""), "tau2"),
      ["submit", "validate", join(box.folder, "out")],
      {
        encoding: "utf8",
        env: { ...process.env, LITELLM_LOCAL_MODEL_COST_MAP: "True" },
      },
    );
    expect(printed).toContain("Submission metrics validation successful");
    expect(printed).not.toContain("❌");
  },
);
