import { setTimeout as sleep } from "node:timers/promises";
import { NativeConnection, type WorkerOptions } from "@temporalio/worker";
import { createActivities, decisionActivities } from "./activities/index.js";
import { followSettings } from "./activities/settings.js";
import { supervise } from "./activities/supervise.js";
import type { Benchmark } from "./core/benchmark.js";
import { within } from "./core/clock.js";
import type { Temporal } from "./core/temporal.js";
import { installSdk, UnwatchedWorker, WORKFLOW_BUNDLE } from "./core/temporal-sdk.js";
import { taskQueue } from "./core/workflow-protocol.js";
import { Stopped } from "./episode/attempt.js";
import { checkWorldIsFree } from "./episode/shared-world.js";
import type { Publish } from "./results/finish.js";
import type { Run } from "./store/runs.js";
import type { Store } from "./store/tables.js";
import { registerWorker } from "./store/workers.js";

const SHUTDOWN_MS = 1_000;
/** About when the workflows' thread has been spawned, and this one begins to wait for it. */
const THREAD_SPAWNED_MS = 40;

export interface RunWorker {
  /** Rejects if the worker cannot go on. */
  failed: Promise<never>;
  /** Starts no more steps, and gives the calls in flight `graceMs` to finish. Closes the benchmark. */
  stop(graceMs: number): Promise<void>;
}

/** Polls the run's queue. On `stop`, `close` runs once the activities have finished or their time is up. */
async function poll(
  temporal: Temporal,
  run: Run,
  create: Parameters<typeof supervise>[0],
  options: Partial<WorkerOptions>,
  close: () => Promise<unknown> = async () => {},
): Promise<RunWorker> {
  const stopping = new AbortController();
  let fail: (error: unknown) => void = () => {};
  const failed = new Promise<never>((_, reject) => {
    fail = reject;
  });
  failed.catch(() => {});
  const { activities, idle } = supervise(create, { signal: stopping.signal, fail });

  installSdk();
  const connection = await NativeConnection.connect(temporal.options);
  const worker = await UnwatchedWorker.create({
    connection,
    namespace: temporal.namespace,
    taskQueue: taskQueue(run),
    workflowBundle: WORKFLOW_BUNDLE,
    activities,
    // A dead worker's sticky queue would otherwise stall the workflow for 10 s.
    stickyQueueScheduleToStartTimeout: "1 second",
    // `supervise` paces the heartbeats, so the SDK need not delay any.
    maxHeartbeatThrottleInterval: "1 second",
    maxEagerActivityReservationsPerWorkflowTask: 16,
    maxCachedWorkflows: 10,
    maxConcurrentWorkflowTaskExecutions: 10,
    // By default an error in workflow code is retried for ever, and the run only seems to be running.
    workflowFailureErrorTypes: { "*": ["Error", "NondeterminismError"] },
    ...options,
  }).catch(async (error) => {
    await connection.close();
    throw error;
  });
  const ended = worker
    .run()
    .catch(fail)
    .then(() => connection.close())
    .catch(() => {});

  return {
    failed,
    async stop(graceMs) {
      stopping.abort(new Stopped("The worker is stopping."));
      if (worker.getState() === "RUNNING") worker.shutdown();
      await within(graceMs, idle());
      await close();
      await within(SHUTDOWN_MS, Promise.all([ended, idle()]));
    },
  };
}

/** A worker that only carries people's decisions into the workflow. It plays no episode. */
export function startDecisionWorker(store: Store, temporal: Temporal, run: Run): Promise<RunWorker> {
  return poll(temporal, run, () => decisionActivities(store), { enableNonLocalActivities: false });
}

export interface WorkerParts {
  store: Store;
  temporal: Temporal;
  run: Run;
  benchmark: Benchmark;
  publish: Publish;
}

/** The worker shows as alive in the store until it has stopped, or has failed to start. */
export async function startWorker(parts: WorkerParts): Promise<RunWorker> {
  const { store, temporal, run, benchmark, publish } = parts;
  const registration = await registerWorker(store, run.id, temporal.link(run.id));
  const leave = (): Promise<void> => registration.leave().catch(() => {});
  try {
    if (benchmark.worlds === "shared") await checkWorldIsFree(store, run);
    const { settings, close } = followSettings(store, run.id);
    // Loads the model's client while the workflows' thread starts. The first request reports any fault.
    sleep(THREAD_SPAWNED_MS)
      .then(settings)
      .then(({ gateway }) => gateway.prepare("target"))
      .catch(() => {});
    const { failed, stop } = await poll(
      temporal,
      run,
      createActivities({ store, worker: registration.id, settings }, benchmark, publish, temporal.flush),
      // The workflow's window is the limit; these slots only have to be enough for any window.
      { identity: registration.id, maxConcurrentActivityTaskExecutions: 4_096 },
      () => Promise.allSettled([close(), benchmark.close()]),
    );
    return { failed, stop: (graceMs) => stop(graceMs).finally(leave) };
  } catch (error) {
    await leave();
    throw error;
  }
}
