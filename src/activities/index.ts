import type { Benchmark } from "../core/benchmark.js";
import type { WorkerContext } from "../episode/attempt.js";
import { finishRun, type Publish } from "../results/finish.js";
import { provenanceDigest } from "../results/result-provenance.js";
import { applyDecision, type SignedDecision } from "../search/decisions.js";
import { getRun } from "../store/runs.js";
import { episodeActivities } from "./episodes.js";
import { searchActivities } from "./search.js";

export function createActivities(context: WorkerContext, benchmark: Benchmark, publish: Publish) {
  return {
    ...searchActivities(context),
    ...episodeActivities(context, benchmark),
    applyDecision: (runId: string, signed: SignedDecision) => applyDecision(context.store, runId, signed),
    async finish(runId: string) {
      await finishRun(context.store, runId, publish);
      return { provenanceDigest: provenanceDigest(await getRun(context.store, runId)) };
    },
  };
}

export type Activities = ReturnType<typeof createActivities>;
