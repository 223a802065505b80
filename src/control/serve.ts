import { setTimeout as sleep } from "node:timers/promises";
import { isGrpcServiceError, ServiceError } from "@temporalio/client";
import { awakeMs } from "../core/clock.js";
import { InputError, messageOf, SetupError } from "../core/errors.js";
import type { Decision } from "../store/events.js";
import { getRun, isOver, readRunState } from "../store/runs.js";
import type { RunState } from "../store/tables.js";
import { storeTrouble } from "../store/trouble.js";
import { startWorker, type WorkerParts } from "../worker.js";
import { syncHistories } from "./histories.js";
import { describeWorkflow, ensureWorkflow, sendDecision, signDecision } from "./workflow.js";

const LOOK_MS = 50;
const DESCRIBE_MS = 3_000;
const SYNC_MS = 30_000;

export interface ServeOptions {
  /** What to tell the run first, as `resume` does. */
  decision?: Decision | undefined;
  /** Stops serving. The run stays as it is, and can be resumed. */
  signal: AbortSignal;
  /** How long calls in flight get to land after that. */
  graceMs: number;
  /** Called once the run has its worker and has taken the decision. */
  onServing?(): void;
}

export type Ending = Exclude<RunState, "running"> | "interrupted";

/** Waits out a Temporal server or a store that is away for now. */
export async function patiently<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      const cause = error instanceof ServiceError ? error.cause : error;
      // gRPC's cancelled, deadline exceeded, resource exhausted, aborted, internal and unavailable.
      const away = isGrpcServiceError(cause) && [1, 4, 8, 10, 13, 14].includes(cause.code);
      if (!away && storeTrouble(error) !== "passing") throw error;
      await sleep(250);
    }
  }
}

async function begin(
  { store, temporal, run }: WorkerParts,
  { decision, signal }: ServeOptions,
): Promise<void> {
  if (isOver(run)) return;
  await patiently(signal, async () => {
    const now = await getRun(store, run.id);
    if (!isOver(now)) await ensureWorkflow(store, temporal.client, now);
  });
  if (!decision) return;
  const signed = signDecision(decision);
  await patiently(signal, () => sendDecision(temporal.client, run.id, signed)).catch(async (error) => {
    if (error instanceof InputError || !isOver(await getRun(store, run.id))) throw error;
  });
}

async function failureOf({ temporal, run }: WorkerParts, status: string): Promise<SetupError> {
  const why = await temporal.client.workflow
    .getHandle(run.id)
    .result()
    .then(
      () => "",
      (error) => `: ${messageOf(error.cause ?? error)}`,
    );
  return new SetupError(
    `The run's workflow has ended as ${status.toLowerCase()}${why}\nNothing is lost: \`pawl resume ${run.id}\` starts it anew from the store.`,
  );
}

/** Follows the run until it waits or is over, and keeps the store's copy of its histories current. */
async function follow(parts: WorkerParts, signal: AbortSignal): Promise<Ending> {
  const { store, temporal, run } = parts;
  const status = async (): Promise<string> =>
    (await describeWorkflow(store, temporal.client, run))?.status ?? "LOST";
  const sync = (): Promise<void> => patiently(signal, () => syncHistories(store, temporal.client, run.id));

  for (let described = awakeMs(), synced = awakeMs(); ; await sleep(LOOK_MS)) {
    const { state } = await patiently(signal, () => readRunState(store, run.id));
    if (state !== "running") {
      while (state === "completed" && (await patiently(signal, status)) === "RUNNING")
        await sleep(LOOK_MS / 2);
      await sync();
      return state;
    }
    if (awakeMs() - described > DESCRIBE_MS) {
      const now = await patiently(signal, status);
      const alive = now === "RUNNING" || now === "CONTINUED_AS_NEW";
      if (!alive && (await readRunState(store, run.id)).state === "running")
        throw await failureOf(parts, now);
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
  const worker = await startWorker(parts).catch(async (error) => {
    await parts.benchmark.close();
    throw error;
  });
  const done = new AbortController();
  const signal = AbortSignal.any([options.signal, done.signal]);
  const interrupted = new Promise<Ending>((resolve) => {
    if (signal.aborted) resolve("interrupted");
    signal.addEventListener("abort", () => resolve("interrupted"));
  });
  const work = async (): Promise<Ending> => {
    await begin(parts, { ...options, signal });
    options.onServing?.();
    return follow(parts, signal);
  };
  try {
    return await Promise.race([interrupted, work(), worker.failed, parts.temporal.lost]);
  } finally {
    done.abort();
    await worker.stop(options.graceMs);
  }
}
