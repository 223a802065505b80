import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { readDomainText } from "../../src/benchmarks/tau2/domain-text.js";
import { readTasks } from "../../src/benchmarks/tau2/tasks.js";
import { copyForScripts } from "../../src/cli/demo/tau2-cases.js";
import type { Benchmark, Host, Scene } from "../../src/core/benchmark.js";
import {
  host,
  making,
  plainEpisode,
  prepareBenchmark,
  tempFolder,
  toolResults,
} from "../benchmarks/support.js";
import { HAS_BANKING, V101_DATA } from "../support/tau2.js";

const BANKING = { domain: "banking_knowledge" };

test.each([
  ["alltools", /is alltools, which gives the agent a sandboxed shell.*\nUse one of no_knowledge/],
  ["terminal_use", /is terminal_use, which gives the agent a sandboxed shell/],
  ["bm25_reranker", /is bm25_reranker, whose reranker/],
  ["bm52", /is bm52, which τ²-bench v1\.0\.1 does not have/],
])("the variant %s is refused by name", async (retrieval_config, message) => {
  await expect(prepareBenchmark({ ...BANKING, retrieval_config })).rejects.toThrow(message);
});

test("a variant is refused in another domain", async () => {
  const preparing = prepareBenchmark({ domain: "retail", retrieval_config: "bm25" });
  await expect(preparing).rejects.toThrow(/retrieval_config is for banking_knowledge/);
});

describe.skipIf(!V101_DATA)("on v1.0.1's data", () => {
  test("the pool is the 97 tasks of tasks/, one of them judged, and only a search needs them divided", async () => {
    const { survey, layout } = await prepareBenchmark(BANKING);
    expect(layout.splits.test).toHaveLength(97);
    expect(survey.pool.filter(({ needsJudge }) => needsJudge).map(({ id }) => id)).toEqual(["task_102"]);
    expect(survey.unofficial.join()).not.toMatch(/data differs/);
    await expect(prepareBenchmark(BANKING, { job: { kind: "run" } })).rejects.toThrow(/no native split/);
  });

  test("an edited prompt is noticed, and the packaged engine is refused before it is installed", async () => {
    const data_path = copyForScripts(V101_DATA ?? "", tempFolder(), "banking_knowledge");
    appendFileSync(join(data_path, "prompts", "components", "policy_header.md"), "Be brief.");
    vi.stubEnv("PAWL_PYTHON", "");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { survey, provider, experiment } = await prepareBenchmark({ ...BANKING, data_path });
    expect(survey.unofficial.join()).toMatch(/data differs from v1\.0\.1's in prompts/);
    await expect(provider.open(experiment, host())).rejects.toThrow(
      /packaged engine has no banking_knowledge/,
    );
  });
});

async function open(retrieval_config: string, folder: string, purpose: Host["purpose"] = "run") {
  const { provider, experiment } = await prepareBenchmark({ ...BANKING, retrieval_config }, { folder });
  return { experiment, benchmark: await provider.open(experiment, host(purpose)) };
}

describe.skipIf(!HAS_BANKING)("on v1.0.1 with its knowledge extra", () => {
  const folder = mkdtempSync(join(tmpdir(), "pawl-banking-"));
  let benchmark: Benchmark;
  beforeAll(async () => {
    ({ benchmark } = await open("bm25_grep", folder));
  });
  afterAll(async () => {
    await benchmark.close();
    rmSync(folder, { recursive: true });
  });

  const reference = (id: string): [string, object][] =>
    readTasks(join(V101_DATA ?? "", "tau2", "domains", "banking_knowledge"))
      .find((task) => task.id === id)
      ?.evaluation_criteria?.actions?.map((action) => [action.name, action.arguments]) ?? [];
  const discover = (agent_tool_name: string, given: object): [string, object][] => [
    ["unlock_discoverable_agent_tool", { agent_tool_name }],
    ["call_discoverable_agent_tool", { agent_tool_name, arguments: JSON.stringify(given) }],
  ];

  test("searches have no timings, and the fast path changes no result", async () => {
    const calls = making([
      ["KB_search", { query: "close a credit card" }],
      ["grep", { pattern: "overdraft" }],
      ...reference("task_046"),
    ]);
    const fast = await benchmark.play(plainEpisode("task_046", calls));
    const slow = (await open("bm25_grep", folder, "replay")).benchmark;
    onTestFinished(slow.close);
    expect(await slow.play(plainEpisode("task_046", calls))).toEqual(fast);
    expect(fast.reward).toBe(1);
    const [searched, grepped] = toolResults(fast).map(({ result }) => result);
    expect(searched).toMatch(/^1\. .*\n {3}ID: doc_/);
    expect(searched).not.toContain("[Timing");
    const hits = [...(grepped ?? "").matchAll(/ID: (.*)\n {3}Score: (.*)/g)].map(([, id, score]) => ({
      id,
      score,
    }));
    const ties = hits.filter(({ score }) => score === hits.at(-1)?.score).map(({ id }) => id);
    expect(ties.length).toBeGreaterThan(1);
    expect(ties).toEqual(ties.toSorted());
    expect(benchmark.provenance).toMatchObject({
      engine: { reference: true },
      modifiedData: [],
      settings: { retrieval_config: "bm25_grep" },
    });
  });

  test("a read that the task requires must be made, and another costs nothing", async () => {
    const required = "get_user_dispute_history_7291";
    const without = reference("task_046").filter(([, given]) => !JSON.stringify(given).includes(required));
    expect(await benchmark.play(plainEpisode("task_046", making(without)))).toMatchObject({
      reward: 0,
      labels: [{ kind: "missing_write", detail: `${required} {}` }],
    });
    const extra = discover("get_debit_cards_by_account_id_7823", { account_id: "none" });
    const outcome = await benchmark.play(
      plainEpisode("task_046", making([...reference("task_046"), ...extra])),
    );
    expect(outcome.reward).toBe(1);
    expect(toolResults(outcome).at(-1)).toMatchObject({ write: false });
  });

  test("a discoverable write that is refused is an error, and no write that was made", async () => {
    const refused = discover("freeze_debit_card_3892", { card_id: "none" });
    const outcome = await benchmark.play(plainEpisode("task_046", making(refused)));
    expect(toolResults(outcome).at(-1)).toMatchObject({ write: true, error: true });
    expect(new Set(outcome.labels.map(({ kind }) => kind))).toEqual(new Set(["missing_write"]));
  });

  test.each([
    ["no_knowledge", []],
    ["grep_only", ["grep"]],
    ["bm25", ["KB_search"]],
    ["full_kb", []],
    ["golden_retrieval", []],
  ])("%s shows the agent its own tools and policy, which an export repeats", async (variant, searchTools) => {
    const { experiment, benchmark } = await open(variant, folder);
    onTestFinished(benchmark.close);
    const scenes: Scene[] = [];
    const target = (scene: Scene) => making([]).target(scenes[scenes.push(scene) - 1] ?? scene);
    for (const task of ["task_001", "task_046"]) await benchmark.play(plainEpisode(task, { target }));
    const names = scenes[0]?.tools.map((tool) => tool.function.name) ?? [];
    expect(names.filter((name) => /^(KB_search|grep)$/.test(name))).toEqual(searchTools);
    const run = { id: "r", experiment, provenance: benchmark.provenance };
    const { policy, tasks } = await readDomainText(run, new Set(["task_046"]), () => {});
    expect(tasks.map(({ id }) => id)).toEqual(["task_046"]);
    const policies = new Set([policy, ...scenes.map((scene) => scene.policy)]);
    expect(policies.size).toBe(variant === "golden_retrieval" ? 3 : 1);
  });
});
