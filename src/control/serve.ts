import { setTimeout as sleep } from "node:timers/promises";
import { isGrpcServiceError, ServiceError } from "@temporalio/client";
import { rootCause } from "@temporalio/common";
import { awakeMs } from "../core/clock.js";
import { InputError, messageOf, SetupError } from "../core/errors.js";
import type { Decision } from "../store/events.js";
import { getRun, isOver, readRunState } from "../store/runs.js";
import type { RunState } from "../store/tables.js";
import { storeTrouble } from "../store/trouble.js";
import { type RunWorker, startWorker, type WorkerParts } from "../worker.js";
import { waitForEnd } from "./external-stop.js";
import { syncHistories } from "./histories.js";
import { checkWorkflow, describeWorkflow, ensureWorkflow, sendDecision, signDecision } from "./workflow.js";

const POLL_MS = 50;
/** Once the result is being written, the run ends within a few steps. */
const ENDING_POLL_MS = 5;
const DESCRIBE_MS = 1_000;
const SYNC_MS = 30_000;

export interface ServeOptions {
  /** What to tell the run first, as `resume` does. */
  decision?: Decision | undefined;
  /** Stops serving. The run stays as it is, and can be resumed. */
  signal: AbortSignal;
  /** How long calls in flight get to finish after that. */
  graceMs: number;
  /** Called once the run has its worker and has taken the decision. */
  onServing?(): void;
}

export type Ending = Exclude<RunState, "running"> | "interrupted";

/** Tries again for as long as the Temporal server or the store is unavailable. */
export async function whenAvailable<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      const cause = error instanceof ServiceError ? error.cause : error;
      // gRPC's cancelled, deadline exceeded, resource exhausted, aborted, internal and unavailable.
      const unavailable = isGrpcServiceError(cause) && [1, 4, 8, 10, 13, 14].includes(cause.code);
      if (!unavailable && storeTrouble(error) !== "passing") throw error;
      await sleep(250);
    }
  }
}

async function begin(
  { store, temporal, run }: WorkerParts,
  { decision, signal }: ServeOptions,
): Promise<void> {
  if (isOver(run)) return;
  const forDecision = decision !== undefined;
  await whenAvailable(signal, () => ensureWorkflow(store, temporal, run.id, { forDecision }));
  if (!decision) return;
  const signed = signDecision(decision);
  await whenAvailable(signal, () => sendDecision(temporal, run.id, signed)).catch(async (error) => {
    if (error instanceof InputError || !isOver(await getRun(store, run.id))) throw error;
  });
}

/** Throws if the workflow has failed or is lost. One that a person stopped pauses the run instead. */
async function checkStillActive({ store, temporal: { client }, run }: WorkerParts): Promise<void> {
  if ((await describeWorkflow(store, client, run))?.active) return;
  const found = await checkWorkflow(store, client, run.id);
  if (found?.stopped) return waitForEnd(client, found);
  if (found?.active || (await readRunState(store, run.id)).state !== "running") return;
  const why = await client.workflow
    .getHandle(run.id, found?.execution)
    .result()
    .then(
      () => "",
      (error) => `: ${rootCause(error.cause) ?? messageOf(error)}`,
    );
  throw new SetupError(
    `The run's workflow has ended as ${found?.status.toLowerCase() ?? "lost"}${why}\n` +
      `Nothing is lost: \`pawl resume ${run.id}\` starts it again from the store.`,
  );
}

/** Follows the run until it waits or is over, and keeps the store's copy of its histories current. */
async function follow(parts: WorkerParts, signal: AbortSignal, pause: () => Promise<void>): Promise<Ending> {
  const { store, temporal, run } = parts;
  const describe = () => describeWorkflow(store, temporal.client, run);
  const sync = (): Promise<void> => whenAvailable(signal, () => syncHistories(store, temporal, run.id));

  for (let described = awakeMs(), synced = awakeMs(); ; await pause()) {
    const { state } = await whenAvailable(signal, () => readRunState(store, run.id));
    if (state !== "running") {
      while (state === "completed" && (await whenAvailable(signal, describe))?.status === "RUNNING")
        await pause();
      await sync();
      return state;
    }
    if (awakeMs() - described > DESCRIBE_MS) {
      await whenAvailable(signal, () => checkStillActive(parts));
      described = awakeMs();
    }
    if (awakeMs() - synced > SYNC_MS) {
      await sync();
      synced = awakeMs();
    }
  }
}

/** Works on a run until it completes, holds, is cancelled, or `signal` aborts. Closes the benchmark. */
export async function serve(parts: WorkerParts, options: ServeOptions): Promise<Ending> {
  let pollMs = POLL_MS;
  const publish: WorkerParts["publish"] = (...result) => {
    pollMs = ENDING_POLL_MS;
    return parts.publish(...result);
  };
  const start = async (): Promise<RunWorker> => {
    // Before the worker polls: a cancelled workflow still hands out activities until a worker has ended it.
    await whenAvailable(options.signal, () =>
      checkWorkflow(parts.store, parts.temporal.client, parts.run.id),
    );
    return startWorker({ ...parts, publish });
  };
  const worker = await start().catch(async (error) => {
    await parts.benchmark.close();
    if (!options.signal.aborted) throw error;
  });
  if (!worker) return "interrupted";
  const done = new AbortController();
  const signal = AbortSignal.any([options.signal, done.signal]);
  const interrupted = new Promise<Ending>((resolve) => {
    if (signal.aborted) resolve("interrupted");
    signal.addEventListener("abort", () => resolve("interrupted"));
  });
  const work = async (): Promise<Ending> => {
    await begin(parts, { ...options, signal });
    options.onServing?.();
    return follow(parts, signal, () => sleep(pollMs));
  };
  try {
    return await Promise.race([interrupted, work(), worker.failed, parts.temporal.lost]);
  } finally {
    done.abort();
    await worker.stop(options.graceMs);
  }
}
