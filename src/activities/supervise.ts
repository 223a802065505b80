import { ApplicationFailure, Context } from "@temporalio/activity";
import { InputError, messageOf, SetupError } from "../core/errors.js";
import { PERMANENT_FAULT } from "../core/workflow-protocol.js";
import { Stopped } from "../episode/attempt.js";
import { ClaimLost } from "../store/journals.js";
import { storeTrouble } from "../store/trouble.js";

/** An unforeseen error that an activity meets this many times in a row is permanent. */
const MOST_FAILURES = 3;
/** The time that a heartbeat may take to reach the server. */
const HEARTBEAT_DELAY_MS = 2_000;
/** How long an attempt that timed out works on. On a busy machine the next one soon joins it. */
const REJOIN_MS = 15_000;

type Activities = Record<string, (...args: never[]) => Promise<unknown>>;

export interface Supervisor {
  signal: AbortSignal;
  /** This worker cannot go on, though another may. */
  fail(error: unknown): void;
}

export interface Supervised {
  activities: Activities;
  /** Resolves when no activity is running. */
  idle(): Promise<unknown>;
}

interface Running {
  result: Promise<unknown>;
  stop: AbortController;
  /** The latest attempt. An earlier one has timed out, so its cancellation does not stop the job. */
  attempt: Context;
}

/** Two heartbeats fit in each timeout, so one can be lost: one a second for 4 s, and one in 29 s for 60 s. */
function keepHeartbeat(attempt: Context): NodeJS.Timeout | undefined {
  const timeout = attempt.info.heartbeatTimeoutMs;
  return timeout ? setInterval(() => attempt.heartbeat(), (timeout - HEARTBEAT_DELAY_MS) / 2) : undefined;
}

/**
 * Gives each activity its heartbeats and a signal that aborts when it is cancelled, and sorts its faults.
 * A new attempt joins one that still runs in this process. After a sleep, Temporal has timed that one out,
 * but it holds the claim and may have a paid call in flight.
 */
export function supervise(create: (signal: AbortSignal) => Activities, supervisor: Supervisor): Supervised {
  const jobs = new Map<string, Running>();
  const failures = new Map<string, number>();
  supervisor.signal.addEventListener("abort", () => {
    for (const { stop } of jobs.values()) stop.abort(supervisor.signal.reason);
  });

  function failureOf(key: string, error: unknown): ApplicationFailure {
    if (error instanceof ApplicationFailure) return error;
    const trouble = storeTrouble(error);
    if (trouble === "disk" || error instanceof SetupError || error instanceof InputError) {
      // The fault is this host's: a full disk, a missing key or a folder that cannot be written.
      supervisor.fail(error);
    } else if (trouble !== "passing" && !(error instanceof Stopped || error instanceof ClaimLost)) {
      failures.set(key, (failures.get(key) ?? 0) + 1);
    }
    return (failures.get(key) ?? 0) >= MOST_FAILURES
      ? ApplicationFailure.nonRetryable(messageOf(error), PERMANENT_FAULT)
      : ApplicationFailure.retryable(messageOf(error), error instanceof Error ? error.name : "Error");
  }

  function start(key: string, name: string, args: never[], attempt: Context): Running {
    const stop = new AbortController();
    if (supervisor.signal.aborted) stop.abort(supervisor.signal.reason);
    const run = async (): Promise<unknown> => {
      stop.signal.throwIfAborted();
      const value = await create(stop.signal)[name]?.(...args);
      // `nextMove` has the same arguments all through a run.
      failures.delete(key);
      return value;
    };
    const result = run()
      // Stopping closes the engine and the gateway, and what fails for that reason is nobody's fault.
      .catch((error) => Promise.reject(failureOf(key, stop.signal.reason ?? error)))
      .finally(() => jobs.delete(key));
    return { result, stop, attempt };
  }

  async function execute(name: string, args: never[]): Promise<unknown> {
    const attempt = Context.current();
    const key = `${name} ${JSON.stringify(args)}`;
    const job = jobs.get(key) ?? start(key, name, args, attempt);
    job.attempt = attempt;
    jobs.set(key, job);
    const cancelled = attempt.cancellationSignal;
    const stopJob = (): void => {
      if (job.attempt === attempt) job.stop.abort(new Stopped("The activity was cancelled."));
    };
    cancelled.addEventListener("abort", () => {
      const { notFound, timedOut } = attempt.cancellationDetails ?? {};
      if (notFound || timedOut) setTimeout(stopJob, REJOIN_MS).unref();
      else stopJob();
    });
    const heartbeat = keepHeartbeat(attempt);
    try {
      return await job.result;
    } catch (error) {
      // The SDK also cancels the activities of a worker that shuts down. Those must be tried again.
      throw cancelled.aborted && !supervisor.signal.aborted ? cancelled.reason : error;
    } finally {
      clearInterval(heartbeat);
    }
  }

  const names = Object.keys(create(supervisor.signal));
  return {
    activities: Object.fromEntries(names.map((name) => [name, (...args: never[]) => execute(name, args)])),
    idle: () => Promise.allSettled([...jobs.values()].map(({ result }) => result)),
  };
}
