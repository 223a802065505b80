import { ApplicationFailure, Context } from "@temporalio/activity";
import { messageOf } from "../core/errors.js";
import { Stopped } from "../episode/attempt.js";
import { ClaimLost } from "../store/journals.js";
import { storeTrouble } from "../store/trouble.js";

const HEARTBEAT_MS = 1_000;
/** How often one activity may fail for an unforeseen reason before the worker gives up. */
const MOST_FAILURES = 3;

type Activity = (...args: never[]) => Promise<unknown>;

export interface Supervisor {
  signal: AbortSignal;
  /** The worker cannot go on. The run loses nothing, and `resume` tries again. */
  fail(error: unknown): void;
}

export interface Supervised<T> {
  activities: T;
  /** Resolves when no activity is at work. */
  idle(): Promise<unknown>;
}

/**
 * Gives each activity its heartbeat, and lets a new attempt join one still at work in this process.
 * After a sleep Temporal has timed that one out, but it holds the claim and may have a paid call in flight.
 */
export function supervise<T extends Record<string, Activity>>(
  activities: T,
  supervisor: Supervisor,
): Supervised<T> {
  const atWork = new Map<string, Promise<unknown>>();
  const failures = new Map<string, number>();

  function noteFailure(key: string, error: unknown): void {
    const trouble = storeTrouble(error);
    if (error instanceof Stopped || error instanceof ClaimLost || trouble === "passing") return;
    failures.set(key, (failures.get(key) ?? 0) + 1);
    if (trouble === "disk" || failures.get(key) === MOST_FAILURES) supervisor.fail(error);
  }

  async function begin(key: string, work: () => Promise<unknown>): Promise<unknown> {
    try {
      // Lets the caller register this work before the `finally` below can run.
      await Promise.resolve();
      supervisor.signal.throwIfAborted();
      return await work();
    } catch (error) {
      if (!supervisor.signal.aborted) noteFailure(key, error);
      throw ApplicationFailure.retryable(messageOf(error), error instanceof Error ? error.name : "Error");
    } finally {
      atWork.delete(key);
    }
  }

  const wrap =
    (name: string, activity: Activity): Activity =>
    async (...args) => {
      const context = Context.current();
      const key = `${name} ${JSON.stringify(args)}`;
      const work = atWork.get(key) ?? begin(key, () => activity(...args));
      atWork.set(key, work);
      const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      return work.finally(() => clearInterval(heartbeat));
    };

  const wrapped = Object.entries(activities).map(([name, activity]) => [name, wrap(name, activity)]);
  return { activities: Object.fromEntries(wrapped), idle: () => Promise.allSettled(atWork.values()) };
}
