import { afterAll, beforeAll, expect, test } from "vitest";
import { WarmSandbox } from "../support/warm.js";
import { model, PROVENANCE, type Setup, storeRun } from "./stored-run.js";

const WEAK = "00 00 00 00 00 10 11 11";
const STRONG = "11 11 11 11 11 11 11 10";
const EVAL = { job: { kind: "eval", split: "test" } } as const;

const RUNS: Record<string, Setup> = {
  weak: { sealed: { c0: WEAK }, spec: EVAL },
  strong: { sealed: { c0: WEAK, c1: STRONG } },
  target: { sealed: { c0: STRONG }, models: { target: model("larger") } },
  simulator: { sealed: { c0: STRONG }, models: { simulator: model("kinder") } },
  judge: { sealed: { c0: STRONG }, models: { judge: model("laxer") } },
  engine: {
    sealed: { c0: STRONG },
    spec: { provenance: { ...PROVENANCE, engine: { name: "fork", version: "2", reference: false } } },
  },
  data: { sealed: { c0: STRONG }, spec: { provenance: { ...PROVENANCE, data: { "tasks.json": "bb" } } } },
  tasks: { sealed: { c0: "11 11 11" } },
  retail: { sealed: { c0: STRONG }, spec: { provenance: { ...PROVENANCE, benchmark: "tau2/retail" } } },
  unfinished: { sealed: { c0: "1. .." } },
};

const sandbox = new WarmSandbox({});
beforeAll(() =>
  sandbox.store(async (store) => {
    for (const [id, setup] of Object.entries(RUNS)) await storeRun(store, id, setup);
  }),
);
afterAll(() => sandbox.close());

test("a run's winner is compared with an eval, in either direction", async () => {
  const { status, stdout, stderr } = await sandbox.pawl(["compare", "weak", "strong"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toContain("Broke 1 task: test7");
  expect(stdout).toContain("strong is better than weak (+62.5 points on 8 tasks");
  expect(await sandbox.json(["compare", "strong", "weak"])).toMatchObject({
    verdict: "worse",
    gain: -0.625,
    fixed: ["test7"],
    a: { run_id: "strong", candidate: "c1" },
  });
});

test("another Target is compared, with a warning", async () => {
  const { status, stderr } = await sandbox.pawl(["compare", "weak", "target"]);
  expect(status).toBe(0);
  expect(stderr).toContain("agent in weak, larger in target");
});

test.each(["simulator", "judge", "engine", "data", "tasks"])(
  "a difference in %s is refused by name",
  async (id) => {
    const { status, stdout, stderr } = await sandbox.pawl(["compare", "weak", id]);
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toMatch(new RegExp(`They differ in (the|their) ${id}:.*--force`, "s"));
  },
);

test("--force pairs the tasks that both ran, and keeps the warning", async () => {
  expect(await sandbox.json(["compare", "weak", "tasks", "--force"])).toMatchObject({
    gain: 1,
    verdict: "cannot_tell",
    warnings: [expect.stringContaining("3 are in both")],
  });
});

test.each([
  ["retail", "different benchmarks"],
  ["unfinished", "no score to compare"],
  ["missing", "no run named missing"],
])("not even --force compares with %s", async (id, message) => {
  expect(await sandbox.pawl(["compare", "weak", id, "--force"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
