import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Benchmark, Episode } from "../../src/core/benchmark.js";
import { playEpisode } from "../../src/episode/play.js";
import { createGateway } from "../../src/models/gateway.js";
import { replayEpisode } from "../../src/results/audit/replay.js";
import { usageOf } from "../../src/results/result-cost.js";
import { findOutcome, listEpisodes } from "../../src/store/episodes.js";
import { addEvaluation } from "../../src/store/evaluations.js";
import { createRun, getRun } from "../../src/store/runs.js";
import { listUsage } from "../../src/store/usage.js";
import { prepareBenchmark } from "../benchmarks/support.js";
import { temporaryStore } from "../result/stored-run.js";
import { startEmbeddings } from "../support/embeddings.js";

const DOCUMENTS = Array.from({ length: 40 }, (_, number) => `document ${number}`);

async function play(episode: Episode) {
  const [documents, queries] = [
    await episode.embedDocuments(DOCUMENTS),
    await episode.embedQueries([episode.taskId]),
  ];
  const nothing = { reason: null, transcript: [], checks: [], labels: [], unchecked: [] };
  return { reward: 1, termination: "user_stop", ...nothing, breakdown: [documents[35], queries?.[0]] };
}

test("episodes that play at once pay for the documents once, and replay with no model", async () => {
  const embeddings = await startEmbeddings();
  const module = join(import.meta.dirname, "..", "support", "quiz.mjs");
  const { experiment } = await prepareBenchmark({ module, embedder: { llm: embeddings.llm } });
  const { store } = await temporaryStore();
  await createRun(store, {
    id: "r",
    spec: { rules: 2, job: { kind: "run" }, splits: { train: ["a", "b", "c"] } },
    experiment,
    baseline: { instruction: "Help." },
  });
  const grid = { candidates: ["c0"], tasks: ["a", "b", "c"], trials: [0], split: "train" } as const;
  await addEvaluation(store, { run_id: "r", id: "e", phase: "search", round: 0 }, [grid]);
  const gateway = createGateway({ models: experiment.models, keys: {}, outageSeconds: 1 });
  onTestFinished(gateway.close);
  const run = await getRun(store, "r");
  const context = {
    store,
    worker: "w",
    signal: new AbortController().signal,
    settings: async () => ({ run, gateway }),
  };
  const benchmark = { play, worlds: "sandbox" } as Benchmark;

  const holds = await Promise.all(grid.tasks.map((task) => playEpisode(context, benchmark, `c0.${task}.0`)));

  expect(holds).toEqual([null, null, null]);
  const vectors = (await findOutcome(store, "r", "c0.b.0"))?.breakdown.map((text) => [
    ...new Float32Array(Uint8Array.from(Buffer.from(text, "base64")).buffer),
  ]);
  expect(vectors).toEqual(["document 35", "b"].map(embeddings.vectorOf));
  for (const record of await listEpisodes(store, "r", {})) {
    expect(await replayEpisode(store, run, benchmark, record)).toBeNull();
  }
  expect(embeddings.texts.toSorted()).toEqual([...DOCUMENTS, ...grid.tasks].toSorted());
  expect(usageOf(await listUsage(store, "r")).embedder).toMatchObject({ calls: 5, cost_usd: 0.0043 });
});
