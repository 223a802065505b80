import { NativeConnection, Worker, type WorkerOptions } from "@temporalio/worker";
import { createActivities } from "./activities/index.js";
import { followSettings } from "./activities/settings.js";
import { supervise } from "./activities/supervise.js";
import type { Benchmark } from "./core/benchmark.js";
import { sleepAwake } from "./core/clock.js";
import type { Temporal } from "./core/temporal.js";
import { installSdk, WORKFLOW_BUNDLE } from "./core/temporal-sdk.js";
import { taskQueue } from "./core/workflow-protocol.js";
import { Stopped } from "./episode/attempt.js";
import { checkWorldIsFree } from "./episode/shared-world.js";
import type { Publish } from "./results/finish.js";
import { applyDecision, type SignedDecision } from "./search/decisions.js";
import type { Run } from "./store/runs.js";
import type { Store } from "./store/tables.js";
import { registerWorker } from "./store/workers.js";

const SHUTDOWN_MS = 1_000;

export interface RunWorker {
  /** Rejects if the worker cannot go on. */
  failed: Promise<never>;
  /** Begins no more steps, and gives the calls in flight `graceMs` to land. Closes the benchmark. */
  stop(graceMs: number): Promise<void>;
}

async function poll(temporal: Temporal, run: Run, options: Partial<WorkerOptions>): Promise<RunWorker> {
  installSdk();
  const connection = await NativeConnection.connect(temporal.options);
  const worker = await Worker.create({
    connection,
    namespace: temporal.namespace,
    taskQueue: taskQueue(run),
    workflowBundle: WORKFLOW_BUNDLE,
    // A dead worker's sticky queue would otherwise stall the workflow for 10 s.
    stickyQueueScheduleToStartTimeout: "1 second",
    maxHeartbeatThrottleInterval: "1 second",
    maxCachedWorkflows: 10,
    maxConcurrentWorkflowTaskExecutions: 10,
    // Left alone, an error in workflow code is retried for ever, and the run only seems to be running.
    workflowFailureErrorTypes: { "*": ["Error", "NondeterminismError"] },
    ...options,
  });
  const running = worker.run();
  const failed = running.then(() => new Promise<never>(() => {}));
  failed.catch(() => {});
  return {
    failed,
    async stop(graceMs) {
      if (worker.getState() === "RUNNING") worker.shutdown();
      const ended = running.then(() => connection.close()).catch(() => {});
      await within(graceMs, ended);
    },
  };
}

async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, sleepAwake(ms, done.signal).catch(() => {})]).finally(() => done.abort());
}

/** A worker that only carries people's decisions into the workflow. It plays no episode. */
export function startDecisionWorker(store: Store, temporal: Temporal, run: Run): Promise<RunWorker> {
  const activities = {
    applyDecision: (runId: string, signed: SignedDecision) => applyDecision(store, runId, signed),
  };
  return poll(temporal, run, { activities, enableNonLocalActivities: false });
}

export interface WorkerParts {
  store: Store;
  temporal: Temporal;
  run: Run;
  benchmark: Benchmark;
  publish: Publish;
}

export async function startWorker({
  store,
  temporal,
  run,
  benchmark,
  publish,
}: WorkerParts): Promise<RunWorker> {
  const stopping = new AbortController();
  const { signal } = stopping;
  let fail: (error: unknown) => void = () => {};
  const gaveUp = new Promise<never>((_, reject) => {
    fail = reject;
  });
  const registration = await registerWorker(store, run.id, temporal.link(run.id));
  if (benchmark.worlds === "shared") {
    await checkWorldIsFree(store, run).catch(async (error) => {
      await registration.leave();
      throw error;
    });
  }
  const { settings, close } = followSettings(store, run.id);
  const context = { store, worker: registration.id, signal, settings };
  const { activities, idle } = supervise(createActivities(context, benchmark, publish), { signal, fail });
  const poller = await poll(temporal, run, {
    activities,
    identity: registration.id,
    // The workflow's window is the limit; these slots only have to be enough for any window.
    maxConcurrentActivityTaskExecutions: 4_096,
  });
  const failed = Promise.race([gaveUp, poller.failed]);
  failed.catch(() => {});

  return {
    failed,
    async stop(graceMs) {
      stopping.abort(new Stopped("The worker is stopping."));
      const stopped = poller.stop(graceMs + SHUTDOWN_MS);
      await within(graceMs, idle());
      await Promise.allSettled([close(), benchmark.close()]);
      await within(SHUTDOWN_MS, Promise.all([stopped, idle()]));
      await registration.leave().catch(() => {});
    },
  };
}
