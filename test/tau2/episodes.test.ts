import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { readPools } from "../../src/benchmarks/tau2/tasks.js";
import type { Episode, Scene, ToolRequest } from "../../src/core/benchmark.js";
import { EpisodeEnded } from "../../src/core/endings.js";
import type { ScriptedTau2 } from "../support/tau2.js";
import { calling, openStage, type Stage, stageForTest } from "./stage.js";

/** Retail's task 2: its one write, and the fact that it must be told. */
const RETURN = {
  order_id: "#W2378156",
  item_ids: ["4602305039", "4202497723", "9408160950"],
  payment_method_id: "credit_card_9513926",
};
const returning = (changes: object = {}): [string, string] => [
  "return_delivered_order_items",
  JSON.stringify({ ...RETURN, ...changes }),
];
const TOLD = "There are 10 options.";
const CRITERION = "The agent says goodbye in 中文.";

/** Gives task 5 a criterion for the judge, as v1.0.1 does to 40 of retail's. */
function addJudgedTask({ dataPath }: ScriptedTau2): void {
  const file = join(dataPath, "tasks.json");
  const tasks = JSON.parse(readFileSync(file, "utf8"));
  Object.assign(tasks[5].evaluation_criteria, {
    reward_basis: ["DB", "NL_ASSERTION"],
    nl_assertions: [CRITERION],
  });
  writeFileSync(file, JSON.stringify(tasks));
}

function sharedStage(options: Parameters<typeof openStage>[0]): () => Stage {
  let stage: Stage;
  beforeAll(async () => {
    stage = await openStage(options);
    return stage.close;
  });
  beforeEach(() => {
    stage.scripted.hook = undefined;
    stage.scripted.requests.length = 0;
  });
  return () => stage;
}

async function withEngineTime(stage: Stage, task: string, changes: Partial<Episode> = {}) {
  const spent: number[] = [];
  const outcome = await stage.play(task, { ...changes, spend: (ms) => spent.push(ms) });
  return { outcome, ms: spent.reduce((sum, ms) => sum + ms, 0) };
}

describe("retail", () => {
  const stage = sharedStage({
    prepare: addJudgedTask,
    set: { "agent.max_steps": 40, "benchmark.seed": 300 },
  });
  const judging = (met: boolean): Partial<Episode> => ({
    judge: async (_, criteria) => criteria.map(() => ({ met, reasoning: "Because." })),
  });

  test("a passing episode has upstream's reward and breakdown, and says what was left unchecked", async () => {
    const outcome = await stage().play("2", calling([returning()], TOLD));
    expect(outcome).toMatchObject({
      reward: 1,
      termination: "user_stop",
      labels: [],
      checks: [
        { name: "final database", passed: true },
        { name: "told: 10", passed: true },
      ],
      breakdown: { reward: 1, reward_breakdown: { DB: 1, COMMUNICATE: 1 } },
      unchecked: expect.arrayContaining([expect.stringContaining("checking identity")]),
    });
    expect(outcome.transcript.map((turn) => turn.from).join()).toBe(
      "agent,customer,agent,tool,agent,customer",
    );
    expect(outcome.transcript[3]).toMatchObject({ caller: "agent", write: true, error: false });
  });

  test.each([
    ["missing_write", calling([], TOLD), "return_delivered_order_items {"],
    ["missing_write", calling([returning({ order_id: "#W0" })], TOLD), "#W2378156"],
    [
      "wrong_write",
      calling([returning({ item_ids: RETURN.item_ids.slice(0, 2) })], TOLD),
      'item_ids[2] is absent, and "9408160950" in the reference',
    ],
    [
      "extra_write",
      calling(
        [returning(), ["cancel_pending_order", '{"order_id": "#W6247578", "reason": "no longer needed"}']],
        TOLD,
      ),
      "cancel_pending_order",
    ],
    ["fact_not_told", calling([returning()], "My reward is 1.0."), '"10"'],
  ])("a failure is labelled %s, with its difference from the reference", async (kind, target, detail) => {
    expect(await stage().play("2", target)).toMatchObject({
      reward: 0,
      labels: [{ kind, detail: expect.stringContaining(detail) }],
    });
  });

  test("a Target that never stops runs out of steps, and one whose calls all fail is stopped sooner", async () => {
    const forever = (name: string) => calling(Array(100).fill([name, '{"expression": "1"}']));
    expect(await stage().play("2", forever("calculate"))).toMatchObject({
      reward: 0,
      termination: "max_steps",
      reason: expect.stringContaining("40 steps"),
    });
    const lost = await stage().play("2", forever("no_such_tool"));
    expect(lost).toMatchObject({ reward: 0, termination: "too_many_errors" });
    expect(lost.transcript.at(-1)).toMatchObject({
      error: true,
      result: "Error: Tool 'no_such_tool' not found.",
    });
  });

  test("any text survives the way to Python and back", async () => {
    const text = "naïve 中文 😀 \u2028 \ud83d \0 \r\n";
    const outcome = await stage().play("2", calling([[text, JSON.stringify({ text })]], text));
    expect(outcome.transcript[3]).toMatchObject({ result: `Error: Tool '${text}' not found.` });
    expect(stage().scripted.requests.at(-1)?.body.messages.at(-1)?.content).toBe(text);
  });

  test("arguments that Python cannot read are the Target's fault, and do not hold the run", async () => {
    const nested = `{"expression": ${"[".repeat(200_000)}${"]".repeat(200_000)}}`;
    expect(await stage().play("2", calling([["calculate", nested]]))).toMatchObject({
      reward: 0,
      termination: "protocol_fault",
    });
  });

  test("the judge gets upstream's prompt, and its verdict decides", async () => {
    expect((await stage().play("5", judging(true))).reward).toBe(1);
    const judge: Episode["judge"] = async ({ messages }, criteria) => {
      expect(criteria).toEqual([CRITERION]);
      expect(messages[1]?.content).toContain("assistant: Hi! How can I help you today?");
      return [{ met: false, reasoning: "It did not." }];
    };
    expect(await stage().play("5", { judge })).toMatchObject({
      reward: 0,
      checks: [{ passed: true }, { name: `judged: ${CRITERION}`, passed: false, evidence: "It did not." }],
    });
  });

  test.each([
    ["judge", "judge_fault", null],
    ["sandbox", "task_timeout", 0],
  ] as const)(
    "an ending in %s becomes the outcome, and any other error passes unchanged",
    async (step, termination, reward) => {
      const failing = (error: Error) => ({ ...judging(true), [step]: () => Promise.reject(error) });
      const ending = new EpisodeEnded(termination, "Why.");
      expect(await stage().play("5", failing(ending))).toMatchObject({ reward, termination, reason: "Why." });
      const outage = new Error("An outage.");
      await expect(stage().play("5", failing(outage))).rejects.toBe(outage);
    },
  );

  test("each trial has the seed that `tau2 run --seed 300` gives it, for the Target and the simulator", async () => {
    const seeds = [];
    for (const trial of [0, 1, 2]) {
      await stage().play("0", { trial });
      seeds.push([
        ...new Set(
          stage()
            .scripted.requests.splice(0)
            .map(({ body }) => body.seed),
        ),
      ]);
    }
    expect(seeds).toEqual([[626729], [373753], [361454]]);
  });

  test("the engine's working time is counted, and its waiting is not", async () => {
    stage().scripted.hook = ({ index }) => (index === 0 ? sleep(1000) : undefined);
    const { ms } = await withEngineTime(stage(), "0");
    expect(ms).toBeGreaterThan(0);
    expect(ms).toBeLessThan(1000);
  });

  test("the idle floor leaves the judged criteria unmet", async () => {
    const outcome = await stage().benchmark.playIdle(stage().episode("5"));
    expect(outcome.checks.map((check) => check.passed)).toEqual([false, false]);
  });

  test("identifiers are the ids and names of the given tasks alone", async () => {
    const found = await stage().benchmark.identifiers(["2"]);
    expect(found).toEqual(
      expect.arrayContaining(["#W2378156", "Yusuf Rossi", "yusuf_rossi_9620", "4602305039"]),
    );
    expect(found).not.toContain("return_delivered_order_items");
    expect(await stage().benchmark.identifiers(["5"])).not.toContain("Yusuf Rossi");
  });

  test.each([
    ["`pawl replay`", { purpose: "replay" }],
    ["benchmark.fast_path: false", { set: { "benchmark.fast_path": false } }],
  ] as const)("%s takes no fast path, and gives the same outcomes", async (_, options) => {
    const plain = await stageForTest(options);
    for (const target of [{}, calling([returning({ item_ids: ["4602305039"] })])]) {
      const quick = await withEngineTime(stage(), "2", target);
      const slow = await withEngineTime(plain, "2", target);
      expect(slow.outcome).toEqual(quick.outcome);
      // CPU time is all that shows which path was taken. It is some 40 times as much.
      expect(slow.ms).toBeGreaterThan(2 * quick.ms);
    }
  });
});

describe("telecom", () => {
  const stage = sharedStage({ domain: "telecom", set: { "agent.tool_protocol": "native" } });
  const TASK = "[service_issue]airplane_mode_on|unseat_sim_card[PERSONA:None]";

  test("the customer works its own phone, and each of its calls is journalled", async () => {
    const journalled: ToolRequest[] = [];
    const outcome = await stage().play(TASK, { sandbox: async (request) => void journalled.push(request) });
    expect(outcome.reward).toBe(1);
    expect(journalled.map(({ name }) => name)).toEqual(["toggle_airplane_mode", "reseat_sim_card"]);
    const tools = (role: string) =>
      stage()
        .scripted.requests.findLast((request) => request.role === role)
        ?.body.tools?.map((tool) => tool.function.name);
    expect(tools("simulator")).toContain("toggle_airplane_mode");
    expect(tools("target")).toContain("refuel_data");
    expect(tools("target")).not.toContain("toggle_airplane_mode");
  });

  test("an agent that fixes nothing fails with a label for each assertion or action that it missed", async () => {
    const tasks = readPools(stage().scripted.dataPath).get("test") ?? [];
    // Some of these have a reference that only hands over, so no write is missing.
    const outcomes = await Promise.all(
      tasks.filter((id) => id.startsWith("[service")).map((id) => stage().play(id, calling([]))),
    );
    expect(outcomes.some(({ labels }) => labels.every(({ kind }) => kind === "failed_check"))).toBe(true);
    for (const { reward, checks, labels } of outcomes) {
      const failed = checks.filter(({ passed }) => !passed);
      expect([reward, failed.length > 0]).toEqual([0, true]);
      expect(labels.filter(({ kind }) => kind === "failed_check").map(({ detail }) => detail)).toEqual(
        failed.map(({ name, evidence }) => `${name}: ${evidence}`),
      );
    }
  });

  test("a customer's text beside a tool call is kept from the Target, as upstream keeps it", async () => {
    stage().scripted.hook = ({ role, body }) =>
      role === "simulator" && body.messages.at(-1)?.content?.includes("step 1")
        ? { content: "Muttering. ###STOP###", toolCalls: [{ name: "toggle_airplane_mode", arguments: "{}" }] }
        : undefined;
    expect((await stage().play(TASK)).reward).toBe(1);
    const heard = stage().scripted.requests.filter(({ text }) => text.includes("Muttering"));
    expect([...new Set(heard.map(({ role }) => role))]).toEqual(["simulator"]);
  });

  test("tool arguments reach the engine as the model wrote them", async () => {
    const refuel = '{"customer_id": "C1001", "line_id": "L1002", "gb_amount": 2.0}';
    const { transcript } = await stage().play(TASK, calling([["refuel_data", refuel]]));
    expect(transcript[3]).toMatchObject({ result: expect.stringContaining("2.0 GB") });
  });
});

test.each(["airline", "retail", "telecom"] as const)(
  "no hidden field of a task in %s is in a scene",
  async (domain) => {
    const stage = await stageForTest({ domain });
    const { dataPath } = stage.scripted;
    const sample = readPools(dataPath).get("base")?.slice(0, 10) ?? [];
    const tasks: Record<string, unknown>[] = JSON.parse(readFileSync(join(dataPath, "tasks.json"), "utf8"));
    const longTexts = (value: unknown): string[] => {
      if (typeof value === "string") return value.length > 25 ? [JSON.stringify(value).slice(1, -1)] : [];
      return value && typeof value === "object" ? Object.values(value).flatMap(longTexts) : [];
    };
    for (const id of sample) {
      const scenes: Scene[] = [];
      await stage.play(id, {
        target(scene) {
          scenes.push(scene);
          return calling([]).target(scene);
        },
      });
      const shown = JSON.stringify(scenes);
      const toolNames = scenes[0]?.tools.map((tool) => tool.function.name) ?? [];
      const hidden = longTexts(tasks.find((task) => task.id === id)).filter(
        (text) => !toolNames.includes(text),
      );
      expect(scenes[0]?.policy.length).toBeGreaterThan(1000);
      expect(hidden.length).toBeGreaterThan(0);
      expect(hidden.filter((text) => shown.includes(text) && !scenes[0]?.policy.includes(text))).toEqual([]);
    }
    expect(sample).toHaveLength(10);
  },
);
