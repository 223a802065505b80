import { expect, test } from "vitest";
import { buildResult, measured, type Result } from "../../src/results/result.js";
import { summaryText } from "../../src/results/summary.js";
import { addEvent } from "../../src/store/events.js";
import published from "../stats/gpt-4o-airline.json" with { type: "json" };
import { model, type Setup, storeRun, temporaryStore } from "./stored-run.js";

async function resultOf(setup: Setup): Promise<Result> {
  const { store } = await temporaryStore();
  await storeRun(store, "r1", setup);
  return buildResult(store, "r1", { status: "completed" });
}

const GAIN = { c0: "00 00 00 00 00 10 11 11", c1: "11 11 11 11 11 11 11 10", idle: "0 0 0 0 0 0 1 1" };

test("an eval of GPT-4o's airline rewards gives the published figures, and no k above its trials", async () => {
  const result = await resultOf({
    sealed: { c0: published.rewards },
    spec: { job: { kind: "eval", split: "test" } },
  });
  const near = (rates: Record<string, number>): unknown =>
    Object.fromEntries(Object.entries(rates).map(([k, rate]) => [k, expect.closeTo(rate, 6)]));
  const { pass_at_k, pass_hat_k, plug_in_pass_hat_k, ...counts } = published.expected;
  expect(result.evaluation).toMatchObject({ mean_reward: 0.42, task_count: 50, trials: 4, ...counts });
  expect(result.evaluation?.pass_at_k).toEqual(near(pass_at_k));
  expect(result.evaluation?.pass_hat_k).toEqual(near(pass_hat_k));
  expect(result.evaluation?.plug_in_pass_hat_k).toEqual(near(plug_in_pass_hat_k));
  expect(result).not.toHaveProperty("candidates");
});

test("a run ends on its verdict, with the floor and the tasks fixed and broken", async () => {
  const result = await resultOf({ sealed: GAIN });
  expect(result.test?.comparison).toMatchObject({ verdict: "better", gain: 0.625, broken: ["test7"] });
  expect(result.test?.selected.floor).toEqual({ mean_reward: 0.25, passed_tasks: ["test6", "test7"] });
  expect(result.episodes.done).toBe(32);
  expect(summaryText(result)).toMatch(
    /\nThe winner is better than the baseline \(\+62\.5 points on 8 tasks.*\.$/,
  );
  expect(result.caveats.join("\n")).toMatch(/Doing nothing passes 2 of.*not a guarantee.*not a price/s);
});

test("a baseline that won is tested once, and the result says so", async () => {
  const { test: sealed } = await resultOf({ train: { c0: "1", c1: "0" }, sealed: { c0: "10 11" } });
  expect(sealed).toMatchObject({ baseline_won: true, comparison: null, selected: sealed?.baseline });
  expect(sealed?.sentence).toMatch(/^No candidate beat the baseline, so it was tested once/);
});

test("a search whose proposals were all dropped says so, and does not report that there was no gain", async () => {
  const { store } = await temporaryStore();
  await storeRun(store, "r1", { sealed: { c0: "10 11" } });
  await store.deleteFrom("candidates").where("id", "=", "c1").execute();
  const proposal = { round: 1, slot: 0, proposal: "{}", examples: "[]", request: "{}" };
  await store
    .insertInto("proposals")
    .values({ run_id: "r1", ...proposal, dropped: "the reply was cut off" })
    .execute();
  expect((await buildResult(store, "r1")).test?.sentence).toMatch(
    /^No candidate was tried, .* Every proposal was dropped \(the last: the reply was cut off\)\.$/,
  );
});

test("the summary names each way in which episodes were cut short", async () => {
  const { store } = await temporaryStore();
  await storeRun(store, "r1", { sealed: { c0: "00 11" } });
  await store.updateTable("episodes").set({ termination: "user_stop" }).execute();
  await store
    .updateTable("episodes")
    .set({ termination: "context_overflow" })
    .where("reward", "=", 0)
    .execute();
  expect(summaryText(await buildResult(store, "r1"))).toContain("Cut short: context overflow 2.");
});

test("unscored episodes stay null, count as 0, and are counted", async () => {
  const result = await resultOf({ sealed: { c0: "?? ??", c1: "1? 11" } });
  expect(result.test?.selected).toMatchObject({
    mean_reward: 0.75,
    unscored: 1,
    tasks: { test0: [1, null] },
  });
  expect(result.test?.baseline).toMatchObject({ mean_reward: null, interval: null });
  expect(summaryText(result)).toContain("Unscored: 5 episodes");
});

test("an unfinished test, a partial train score and a floor not yet measured are null", async () => {
  const result = await resultOf({ train: { c0: "1 0", c1: "1" }, sealed: { c0: "11 11", c1: "11 1." } });
  expect(result.test).toBeNull();
  expect(result.search?.train).toMatchObject({ baseline: { mean_reward: 0.5, floor: null }, selected: null });
  expect(result.candidates?.[1]).toMatchObject({ train_score: null, train_episodes: 1 });
  expect(summaryText(result)).toContain("no score yet");
});

test("cost is given per episode, success and reliable task, with people's work on lines of its own", async () => {
  const { test: sealed } = await resultOf({
    sealed: { c0: "00 00", c1: "11 10" },
    costs: { handOver: 5, manualCheck: 0.5, repair: 20 },
    summary: (_, task) => ({ handedOver: task === "test0" }),
  });
  expect(sealed?.selected.cost).toMatchObject({
    by_role: { target: { calls: 4, cost_usd: 0.4 }, judge: { cost_usd: 0.2 } },
    total_usd: 1,
    per_episode_usd: 0.25,
    per_success_usd: expect.closeTo(1 / 3, 8),
    per_reliable_task_usd: 1,
    people: [
      { count: 2, usd: 10 },
      { count: 4, usd: 2 },
      { count: 1, usd: 20 },
    ],
    with_people_usd: 33,
  });
  expect(sealed?.baseline.cost).toMatchObject({
    total_usd: 1,
    per_success_usd: null,
    per_reliable_task_usd: null,
  });
});

test("the summary leaves out a cost per success when nothing passed", async () => {
  const costLine = async (c0: string) => {
    const result = await resultOf({ sealed: { c0 }, spec: { job: { kind: "eval", split: "test" } } });
    return /^Per episode.*/m.exec(summaryText(result))?.[0];
  };
  expect(await costLine("00 00")).toBe("Per episode $0.25.");
  expect(await costLine("10 10")).toBe("Per episode $0.25, per success $0.50.");
  expect(await costLine("11 00")).toMatch(/, per task that passed every time \$1\.00\.$/);
});

test("one call of unknown cost makes the sums unknown, never smaller", async () => {
  const { store } = await temporaryStore();
  const unknown = { usage: { target: { calls: 1, promptTokens: 5, completionTokens: 1, costUsd: null } } };
  await storeRun(store, "r1", { sealed: { c0: "1 0" }, summary: (reward) => (reward ? unknown : {}) });
  const used = { calls: 2, prompt_tokens: 105, cost_usd: 0.1, calls_without_cost: 1 };
  await store.updateTable("usage").set(used).where("role", "=", "target").execute();
  const result = await buildResult(store, "r1");
  expect(result).toMatchObject({ cost_usd: null, usage: { target: { prompt_tokens: 105, cost_usd: null } } });
  expect(result.test?.selected.cost).toMatchObject({ total_usd: null, per_episode_usd: null });
  expect(summaryText(result)).toContain("Cost: unknown");
});

test("failures carry their labels and the difference from the reference, and silent ones are counted", async () => {
  const { store } = await temporaryStore();
  await storeRun(store, "r1", {
    sealed: { c0: "10 00" },
    summary: (reward, task) => ({
      unchecked: ["what the agent said"],
      ...(reward === 0 && { labels: ["wrong_write", "ended_by_customer"], silent: task === "test1" }),
    }),
  });
  const wrong = { kind: "wrong_write", detail: "amount: 20, not 25" };
  const outcome = JSON.stringify({ labels: [wrong, wrong], reason: null });
  await store.insertInto("transcripts").values({ run_id: "r1", episode: "c0.test0.1", outcome }).execute();
  const score = (await buildResult(store, "r1")).test?.selected;
  expect(score).toMatchObject({ labels: { wrong_write: 3, ended_by_customer: 3 }, silent_failures: 2 });
  expect(score?.failures[0]?.labels).toContainEqual(wrong);
  expect(score?.unchecked).toEqual([{ what: "what the agent said", tasks: 2 }]);
});

test("the summary owns up to what weakens a score, and to nothing when nothing does", async () => {
  const { store } = await temporaryStore();
  await storeRun(store, "clean", { sealed: GAIN });
  await storeRun(store, "weak", {
    sealed: GAIN,
    instruction: "Always refund mia_li_3668.",
    models: { judge: model("other") },
    spec: { unofficial: ["The data was modified."] },
    summary: () => ({ unreadableVerdicts: 1 }),
  });
  await store
    .updateTable("usage")
    .set({ calls: 1, calls_scripted: 1 })
    .where("run_id", "=", "weak")
    .execute();
  await store
    .insertInto("openings")
    .values({ benchmark: "b", task: "test0", run_id: "weak", earlier: 2 })
    .execute();
  const [clean, weak] = [await buildResult(store, "clean"), await buildResult(store, "weak")];
  expect(summaryText(weak)).not.toMatch(/.{111}/);
  expect(weak.caveats).toContain("Not official: The data was modified.");
  for (const words of [
    "scripted",
    "The test is your own",
    "not the native",
    "up to 2 times before",
    "mia_li_3668",
    "unreadable",
  ]) {
    expect(summaryText(weak)).toContain(words);
    expect(summaryText(clean)).not.toContain(words);
  }
});

test("episodes inherited from a scripted run make the result scripted", async () => {
  const { store } = await temporaryStore();
  for (const id of ["old", "new"]) await storeRun(store, id, { train: { c0: "1" }, sealed: { c0: "1" } });
  await store.updateTable("usage").set({ calls: 1, calls_scripted: 1 }).where("run_id", "=", "old").execute();
  await store.updateTable("episodes").set({ origin: "old" }).where("phase", "=", "search").execute();
  expect(await buildResult(store, "new")).toMatchObject({ scripted: true, episodes: { inherited: 1 } });
});

test("a fork of a partly scripted run names the scripted roles", async () => {
  const fork = { run: "old", scripted: true, judged: false };
  const spec = { fork: { ...fork, onlyScripted: ["simulator" as const] } };
  expect(await resultOf({ sealed: GAIN, spec })).toMatchObject({
    scripted: true,
    scripted_roles: ["simulator"],
  });
  expect(await resultOf({ sealed: GAIN, spec: { fork } })).not.toHaveProperty("scripted_roles");
});

test("a result names no key, nor where one is kept", async () => {
  expect(JSON.stringify(await resultOf({ sealed: GAIN }))).not.toMatch(/hunter2|KEY_VARIABLE/);
});

test("crashes, decisions and the order of replies show in the result, but not in what it measured", async () => {
  const { store } = await temporaryStore();
  for (const id of ["calm", "rough"]) await storeRun(store, id, { sealed: GAIN });
  await store
    .updateTable("usage")
    .set({ cost_usd: 0.3 + 0.2 + 0.1 })
    .execute();
  await store
    .updateTable("usage")
    .set({ cost_usd: 0.1 + 0.2 + 0.3, unanswered: 1 })
    .where("run_id", "=", "rough")
    .execute();
  await addEvent(store, "rough", { kind: "crash", worker: "w" });
  await addEvent(store, "rough", { kind: "amended", changes: ["run.concurrency"] });
  const [calm, rough] = [await buildResult(store, "calm"), await buildResult(store, "rough")];
  expect(rough).toMatchObject({
    incidents: { crashes: 1, unanswered_calls: 5 },
    decisions: [{ kind: "amended" }],
  });
  expect(measured(rough)).toEqual(measured(calm));
});

test("an eval on the tasks that chose its instruction says so", async () => {
  const { store } = await temporaryStore();
  const splits = { train: ["test0"], dev: [], test: [] };
  await storeRun(store, "search", { sealed: { c0: "0", c1: "1" }, spec: { splits } });
  const spec = { job: { kind: "eval", split: "test" }, from: { run: "search", candidate: null } } as const;
  await storeRun(store, "again", { sealed: { c0: "1 1" }, spec });
  expect(summaryText(await buildResult(store, "again"))).toContain("chosen on 1 of these tasks");
});
