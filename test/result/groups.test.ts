import { expect, test } from "vitest";
import { buildResult } from "../../src/results/result.js";
import { summaryText } from "../../src/results/summary.js";
import { PROVENANCE, storeRun, temporaryStore } from "./stored-run.js";

test("a benchmark's groups each get the three readings, and its settings are named", async () => {
  const { store } = await temporaryStore();
  const groups = { hotel: ["test0", "test1", "test2"], shop: ["test3"], unplayed: ["other"] };
  const provenance = { ...PROVENANCE, settings: { clock: "noon" } };
  await storeRun(store, "r", { sealed: { c0: "11 10 00 1?" }, spec: { groups, provenance } });
  const result = await buildResult(store, "r");
  // Each episode costs $0.25.
  expect(result.test?.selected.groups).toEqual({
    hotel: {
      task_count: 3,
      pass_at_1: 0.5,
      passed_at_least_once: 2 / 3,
      passed_every_time: 1 / 3,
      unscored: 0,
      cost_per_reliable_task_usd: expect.closeTo(1.5),
    },
    shop: {
      task_count: 1,
      pass_at_1: 0.5,
      passed_at_least_once: 1,
      passed_every_time: 0,
      unscored: 1,
      cost_per_reliable_task_usd: null,
    },
  });
  const summary = summaryText(result);
  expect(summary).toMatch(
    /hotel +3 +50\.0% +66\.7% +33\.3% +\$1\.50\nshop .* undefined\nall +4 +50\.0% +75\.0% +25\.0%/,
  );
  expect(summary).toContain("Settings: clock noon.");
});
