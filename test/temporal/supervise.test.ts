import { once } from "node:events";
import { ActivityCancellationDetails, CancelledFailure } from "@temporalio/common";
import { MockActivityEnvironment } from "@temporalio/testing";
import { DefaultLogger } from "@temporalio/worker";
import { expect, onTestFinished, test, vi } from "vitest";
import { supervise } from "../../src/activities/supervise.js";
import { remoteHeartbeatSeconds } from "../../src/control/temporal/remote-settings.js";
import { SetupError } from "../../src/core/errors.js";
import { Stopped } from "../../src/episode/attempt.js";

function supervised(work: (signal: AbortSignal) => Promise<unknown>) {
  const [stopping, fail] = [new AbortController(), vi.fn()];
  const { activities } = supervise((signal) => ({ work: () => work(signal) }), {
    signal: stopping.signal,
    fail,
  });
  const attempt = (heartbeatTimeoutMs = 4_000) => {
    const env = new MockActivityEnvironment({ heartbeatTimeoutMs }, { logger: new DefaultLogger("ERROR") });
    return { env, ended: env.run(activities.work).catch((error) => error) };
  };
  return { attempt, stopping, fail };
}

const untilStopped = (signal: AbortSignal) => once(signal, "abort").then(() => Promise.reject(signal.reason));

test.each([
  [4, 600],
  [remoteHeartbeatSeconds({}), 20],
])("an activity with a timeout of %i s sends %i heartbeats in ten minutes", async (seconds, expected) => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { env, ended } = supervised(untilStopped).attempt(seconds * 1_000);
  const beat = vi.fn();
  env.on("heartbeat", beat);
  await vi.advanceTimersByTimeAsync(600_000);
  expect(beat).toHaveBeenCalledTimes(expected);
  env.cancel();
  expect(await ended).toBeInstanceOf(CancelledFailure);
});

test.each(["3", "601", "1.5", "soon"])("a heartbeat timeout of %s is refused", (given) => {
  expect(() => remoteHeartbeatSeconds({ PAWL_HEARTBEAT_TIMEOUT: given })).toThrow(/from 4 to 600/);
});

test("an attempt that Temporal no longer knows stops, unless a new one joins it soon", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const alone = supervised(untilStopped).attempt();
  const work = vi.fn(untilStopped);
  const { attempt, stopping } = supervised(work);
  const first = attempt();
  await vi.advanceTimersByTimeAsync(0);
  for (const { env } of [alone, first])
    env.cancel("NOT_FOUND", new ActivityCancellationDetails({ notFound: true }));
  await vi.advanceTimersByTimeAsync(5_000);
  const second = attempt();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await alone.ended).toBeInstanceOf(CancelledFailure);
  expect(work.mock.calls.map(([signal]) => signal.aborted)).toEqual([false]);
  stopping.abort(new Stopped("The worker is stopping."));
  second.env.cancel("WORKER_SHUTDOWN");
  expect(await second.ended).toMatchObject({ type: "Stopped", nonRetryable: false });
});

test.each([
  ["an unforeseen error", new TypeError("x"), [false, false, true], false],
  ["a busy store", Object.assign(new Error("x"), { code: "SQLITE_BUSY" }), [false, false, false], false],
  ["a full disk", Object.assign(new Error("x"), { code: "ENOSPC" }), [false, false, false], true],
  ["a fault of this host", new SetupError("x"), [false, false, false], true],
])("%s is permanent or stops the worker only if it should", async (_, error, permanent, stopsWorker) => {
  const { attempt, fail } = supervised(() => Promise.reject(error));
  for (const nonRetryable of permanent) expect(await attempt().ended).toMatchObject({ nonRetryable });
  expect(fail.mock.calls.length > 0).toBe(stopsWorker);
});

test("unforeseen errors with a success between them do not add up", async () => {
  const work = vi.fn<() => Promise<unknown>>();
  const { attempt } = supervised(work);
  for (let time = 0; time < 4; time++) {
    work.mockRejectedValueOnce(new TypeError("x")).mockResolvedValueOnce("done");
    expect(await attempt().ended).toMatchObject({ nonRetryable: false });
    expect(await attempt().ended).toBe("done");
  }
});
