import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { TEST_LIST } from "../../src/benchmarks/thinkingbox/published.js";
import { startEndpoint } from "../../src/cli/demo/endpoint.js";
import { digest } from "../../src/core/digest.js";
import { Sandbox } from "../support/pawl.js";
import { THINKINGBOX } from "./engine.js";
import { MODELS, readCases, thinkingBoxScript } from "./scripted.mjs";

/** Of the sorted lines "<task> <golden hash>", as ThinkingBox's own loop and tools give them. */
const GOLDEN_HASHES = "36812889e7b5294b061b54890c862e87b6f2096b0f785bcebac59ad1a33430a5";

describe.skipIf(!THINKINGBOX)("through `pawl eval`, on every task of ThinkingBox-Bench", () => {
  test("the golden actions pass with upstream's hashes, doing nothing passes one, and the run replays", async () => {
    const { python, data_path } = THINKINGBOX;
    const ids = parse(readFileSync(join(data_path, TEST_LIST), "utf8"));
    const endpoint = await startEndpoint(thinkingBoxScript(readCases(python, data_path, ids)));
    onTestFinished(endpoint.close);
    const sandbox = new Sandbox();
    onTestFinished(() => sandbox.close());
    const llm = (model_name: string) => ({ llm: { model_name, base_url: endpoint.url } });
    const config = join(sandbox.folder, "experiment.yaml");
    const benchmark = { ...THINKINGBOX, user_simulator: llm(MODELS.simulator), judge: llm(MODELS.judge) };
    writeFileSync(config, stringify({ benchmark, agent: { tool_protocol: "native", ...llm(MODELS.gold) } }));

    const { evaluation, usage } = await sandbox.json(["eval", "--config", config, "--run-id", "r"]);

    expect(evaluation.tasks).toEqual(Object.fromEntries(ids.map((id: string) => [id, [1]])));
    expect(evaluation.floor.passed_tasks).toEqual(["sandbox_neobank_support_v1_group1.py:test_he_017"]);
    expect(Object.values(evaluation.groups).map(({ task_count }) => task_count)).toEqual([
      104, 100, 101, 98, 104,
    ]);
    expect(usage.judge.calls).toBeGreaterThanOrEqual(30);
    const rows = join(sandbox.folder, "rows.jsonl");
    expect((await sandbox.pawl(["export", "r", "--format", "jsonl", "--out", rows])).status).toBe(0);
    const hashes = readFileSync(rows, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .map(({ task, breakdown }) => `${task} ${breakdown.golden_db_hash}`);
    expect(digest([...new Set(hashes)].sort().join("\n"))).toBe(GOLDEN_HASHES);
    expect((await sandbox.pawl(["replay", "r"])).status).toBe(0);
  }, 1_800_000);
});
