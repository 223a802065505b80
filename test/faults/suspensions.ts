import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import type { Fault } from "./scenario.js";
import { RUN, type Setting, type TestRun } from "./test-run.js";

const STALE = "This reply went to a worker that had lost its claim.";

/** A run all of whose own timeouts are shorter than `SHORT_SLEEP`. */
export const IMPATIENT: Setting = {
  set: {
    "benchmark.task_timeout": 15,
    "run.outage_seconds": 15,
    "agent.llm.timeout": 10,
    "algorithm.worker.llm.timeout": 10,
    "benchmark.user_simulator.llm.timeout": 10,
    "benchmark.judge.llm.timeout": 10,
  },
  env: { PAWL_BRIDGE_TIMEOUT: "10" },
};
export const SHORT_SLEEP = 17;

/** The calls in flight are answered only after the wake, so none need be sent again. */
export function asleep(seconds: number): Fault {
  return {
    kind: `every process asleep for ${seconds} s`,
    async inject(run) {
      for (const call of run.gate.take()) call.answer();
      await sleep(run.random() * 15);
      run.signalHosts("SIGSTOP");
      run.signal("SIGSTOP", "any");
      await sleep(seconds * 1000);
      run.signal("SIGCONT", "any");
      // Temporal now times out the activities, whose calls are still in flight.
      await sleep(2_000);
    },
  };
}

/** On SQLite, a process that is stopped in the middle of a write keeps the store to itself. */
async function stopBetweenWrites(run: TestRun): Promise<void> {
  await run.waitFor("a moment between writes", async () => {
    run.signalHosts("SIGSTOP");
    await sleep(100);
    if (run.store.tryWrite("update runs set id = id")) return true;
    run.signalHosts("SIGCONT");
    return false;
  });
}

export const takeOver: Fault = {
  kind: "SIGSTOP: a worker, until another has taken over",
  async inject(run) {
    const { gate, ledger, store } = run;
    await stopBetweenWrites(run);
    const sleepers = run.hosts.map(({ key }) => key);
    const begun = ledger.due().filter(({ worker }) => worker !== null);
    // An episode that is done may be claimed still, and nobody takes that over.
    const claims = store.journals().filter(({ id }) => begun.some(({ journal }) => journal === id));
    for (const { digest } of begun) ledger.excuse(digest);
    const sent = gate.take();

    run.serve();
    await run.waitFor("the takeover", () =>
      claims.every(({ id, claim }) =>
        store.has("select 1 from journals where id = ? and claim > ?", id, claim),
      ),
    );
    // The new worker's calls still wait, so only the claim keeps these replies out of the journals.
    for (const call of sent) call.answer({ content: STALE });
    const beats = () =>
      claims.map(({ worker }) => store.rows("select seen_at from workers where id = ?", worker));
    const asleep = beats();
    run.signalHosts("SIGCONT");
    await run.waitFor("the wake", () => beats().every((beat, at) => !isDeepStrictEqual(beat, asleep[at])));
    await sleep(1_000);

    expect(store.steps().filter(({ reply }) => reply.includes(STALE))).toEqual([]);
    const calls = [...sent, ...gate.waiting].filter(
      (call) =>
        sleepers.includes(call.sender) && call.steps.every((s) => claims.some(({ id }) => id === s.journal)),
    );
    expect(calls.length).toBeLessThanOrEqual(begun.length);
  },
};

export const stopInWrite: Fault = {
  kind: "SIGSTOP: a worker, in the middle of a write",
  async inject(run) {
    const { gate, store } = run;
    for (let tries = 0; tries < 200; tries++) {
      gate.waiting.shift()?.answer();
      await sleep(run.random() * 4);
      run.signalHosts("SIGSTOP");
      await sleep(30);
      const locked = !store.tryWrite("update runs set id = id");
      const refused = locked && (await run.start(["resume", RUN]).ended);
      run.signalHosts("SIGCONT");
      if (!refused) continue;
      expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("is locked") });
      return true;
    }
    return false;
  },
};

/** Leaves the run with two workers, each of which has some of its episodes. */
export const secondWorker: Fault = {
  kind: "a second `resume` beside the first",
  async inject(run) {
    const { pid } = run.serve().child;
    await run.waitFor("the worker", () => run.store.has("select 1 from workers where pid = ?", pid));
  },
};

export const clockSetBack: Fault = {
  kind: "the clock set back an hour",
  async inject({ staged }) {
    appendFileSync(staged.hours, "1");
  },
};
