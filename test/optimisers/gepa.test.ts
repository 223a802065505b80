import { expect, test } from "vitest";
import type { Algorithm } from "../../src/core/experiment.js";
import type { Candidate, Parts, Played } from "../../src/core/optimiser.js";
import { type GepaReport, gepa as optimiser } from "../../src/search/optimisers/gepa/gepa.js";
import { chooseParent, paretoFront } from "../../src/search/optimisers/gepa/parents.js";
import { BASELINE, knows, lesson, search, tasksOn } from "./shop.js";

async function gepa(options: Parameters<typeof search>[1] = {}) {
  const found = await search("gepa", { settings: { rounds: 8 }, ...options });
  const report: GepaReport = found.report();
  const prompts: string[] = found.requests.map(({ prompt }: { prompt: string }) => prompt);
  return { ...found, report, prompts, played: found.played as Played[] };
}

const pool = [
  [1, 0, 0, 0],
  [1, 1, 1, 0],
  [0, 0, 0, 1],
  [0, 1, 0, 0],
].map((scores, index) => ({ candidate: `c${index}`, scores, turn: 0 }));

test("the front has each candidate once for each task it leads, and none that others cover", () => {
  expect(paretoFront(pool).map(({ candidate }) => candidate)).toEqual(["c1", "c1", "c1", "c2"]);
});

test.each([
  ["pareto", 0.75, 2],
  ["top_k_pareto", 0.75, 2],
  ["epsilon_greedy", 0.925, 4],
  ["current_best", 1, 1],
] as const)("%s draws the best %d of the time, among %i parents", (strategy, share, parents) => {
  const drawn = Array.from(
    { length: 2000 },
    (_, seed) => chooseParent(pool, strategy, seed * 7919).candidate,
  );
  expect(drawn.filter((id) => id === "c1").length / drawn.length).toBeCloseTo(share, 1);
  expect(new Set(drawn).size).toBe(parents);
});

test("a rewrite that beats its parent on the minibatch is validated on all of train", async () => {
  const { winner, report } = await gepa();
  expect([knows(winner.parts, "refunds"), knows(winner.parts, "parcels"), winner.trainScore]).toEqual([
    1, 1, 1,
  ]);
  expect(report.validated_on).toBe("train");
  expect(report.pool.at(-1)).toEqual({ candidate: winner.id, score: 1, leads: 20 });
  expect(report.mutations.at(-1)).toMatchObject({ outcome: "no_failure", child: null });
});

test("one that only ties costs the two minibatches", async () => {
  const options = { reply: () => "<INS>Smile.</INS>", train: tasksOn("refunds", 9), settings: { rounds: 1 } };
  const { report, played, winner } = await gepa({ ...options, keys: { reflection_minibatch_size: 4 } });
  expect(report.mutations).toMatchObject([{ outcome: "no_better", minibatch: { parent: 0, child: 0 } }]);
  expect([played.length, winner.id]).toEqual([9 + 4 + 4, "c0"]);
});

test("dev picks the winner, and enters no prompt", async () => {
  const score = (parts: Parts, topic: string) =>
    topic === "secret" ? 1 - knows(parts, "refunds") : knows(parts, topic);
  const { winner, report, prompts } = await gepa({ score, dev: tasksOn("secret", 3) });
  expect([report.validated_on, winner.id]).toEqual(["dev", "c0"]);
  expect(report.pool.length).toBeGreaterThan(1);
  expect(prompts.join()).not.toContain("secret");
});

test("unscored trials do not let a rewrite in", async () => {
  const score = (parts: Parts, _: string, trial: number, task: string) =>
    task === "refunds-0" && trial > 0 ? (parts.instruction === BASELINE ? null : 1) : 0;
  const { report } = await gepa({ score, train: tasksOn("refunds", 3), settings: { rounds: 1 } });
  expect(report.mutations).toMatchObject([{ outcome: "no_better" }]);
});

test.each([20, 45, 46, 47, 100])(
  "plays at most a max_metric_calls of %i, at any width",
  async (maxMetricCalls) => {
    const { played, stop } = await gepa({ settings: { maxMetricCalls, candidatesPerRound: 4 } });
    expect(played.length).toBeLessThanOrEqual(maxMetricCalls);
    expect(played.length).toBeGreaterThan(maxMetricCalls - 26);
    expect(stop).toBe("max_metric_calls");
  },
);

test("the open parts take turns, and no other changes", async () => {
  const tools = [{ type: "function", function: { name: "refund", description: "Refunds an order." } }];
  const { candidates, report } = await gepa({
    baseline: { instruction: BASELINE, tone: "Be warm." },
    briefing: { policy: "", tools },
    keys: { parts: ["tool:refund", "tone"], reflection_minibatch_size: 1 },
    train: ["refunds-0", "parcels-0"],
    settings: { rounds: 2 },
  });
  expect(report.mutations.map(({ part }) => part)).toEqual(["tool:refund", "tone"]);
  expect((candidates as Candidate[]).at(-1)?.parts).toEqual({
    instruction: BASELINE,
    "tool:refund": expect.stringMatching(/^Refunds an order\. Take care/),
    tone: expect.stringMatching(/^Be warm\. Take care/),
  });
});

test("a rewrite may come in a code block", async () => {
  const { winner } = await gepa({ reply: () => `Here:\n\`\`\`text\n${lesson("refunds")}\n\`\`\`` });
  expect(winner.parts.instruction).toBe(lesson("refunds"));
});

test.each([
  ["tone", undefined, null],
  ["tool:refund", ["refund"], null],
  ["tool:refund", undefined, null],
  ["tool:refnud", ["refund"], "Choose from instruction, tone, tool:refund"],
  ["style", undefined, "algorithm.parts names style"],
])("opening %s, where the tools are %j", (part, tools, problem) => {
  const found = optimiser.objection?.({ parts: [part] } as Algorithm, { instruction: "", tone: "" }, tools);
  expect(found).toEqual(problem && expect.stringContaining(problem));
});
