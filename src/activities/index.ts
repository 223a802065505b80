import { agentsSettled } from "../agents/external/late-calls.js";
import type { Benchmark } from "../core/benchmark.js";
import type { WorkerContext } from "../episode/attempt.js";
import { closingFacts, finishRun, type Publish } from "../results/finish.js";
import { listRecheck } from "../results/gate/gate.js";
import { createAdmission } from "../search/admission.js";
import { applyDecision, type SignedDecision } from "../search/decisions.js";
import { keepOpenRound } from "../search/open-round.js";
import type { Store } from "../store/tables.js";
import { episodeActivities } from "./episodes.js";
import { searchActivities } from "./search.js";

/** Each activity is made with its own signal, so that cancelling one does not stop the others. */
export function createActivities(
  worker: Omit<WorkerContext, "signal">,
  benchmark: Benchmark,
  publish: Publish,
  flushHistory: () => Promise<void>,
) {
  const { store } = worker;
  const admit = createAdmission(store);
  const openRound = keepOpenRound(store);

  /** After such an activity the store skips the steps before it, so a power cut must not take those from history. */
  const afterFlush =
    <Args extends unknown[], Result>(activity: (...args: Args) => Promise<Result>) =>
    (...args: Args): Promise<Result> =>
      flushHistory().then(() => activity(...args));

  return (signal: AbortSignal) => {
    const search = searchActivities({ ...worker, signal, openRound });
    const episodes = episodeActivities({ ...worker, signal }, benchmark, admit);
    return {
      ...search,
      ...episodes,
      ...decisionActivities(store),
      listRecheck: (runId: string, round: number) => listRecheck(store, runId, round),
      closePage: afterFlush(episodes.closePage),
      announceHold: afterFlush(search.announceHold),
      closeRound: afterFlush(search.closeRound),
      listSealed: afterFlush(search.listSealed),
      finish: afterFlush(async (runId: string) => {
        await agentsSettled();
        await finishRun(store, runId, publish);
        return closingFacts(store, runId);
      }),
    };
  };
}

export function decisionActivities(store: Store) {
  return { applyDecision: (runId: string, signed: SignedDecision) => applyDecision(store, runId, signed) };
}

export type Activities = ReturnType<ReturnType<typeof createActivities>>;
