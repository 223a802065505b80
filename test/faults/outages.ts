import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { type RawReply, respond } from "../../src/cli/demo/endpoint.js";
import type { HoldCause } from "../../src/core/hold.js";
import { reachCall } from "./moments.js";
import type { Fault } from "./scenario.js";
import { RUN, type TestRun } from "./test-run.js";

const FLAKY_CALLS = 30;

const refusal = (status: number, message: string, code?: string, headers = {}) =>
  respond(status, { error: { message, code } }, headers);

const PASSING = [
  refusal(429, "Rate limit reached", "rate_limit_exceeded", { "retry-after-ms": "100" }),
  refusal(429, "Rate limit reached"),
  refusal(500, "The server had an error"),
  respond(502, "<html>Bad Gateway</html>"),
  refusal(503, "Overloaded"),
];

export const flaky: Fault = {
  kind: "30% of answers 429 or 5xx",
  async inject(run) {
    const { gate, random } = run;
    const pick = () => PASSING[Math.floor(random() * PASSING.length)];
    gate.waiting.shift()?.answer(pick());
    gate.meddle = () => (random() < 0.3 ? pick() : undefined);
    let calls = 0;
    await reachCall(run, () => ++calls > FLAKY_CALLS);
    gate.meddle = null;
  },
};

function spoil(kind: string, raw: RawReply["raw"]): Fault {
  return {
    kind,
    async inject({ gate }) {
      for (const call of gate.take()) call.answer({ raw });
    },
  };
}

/** For a run with a short request timeout. */
export const hungSockets = spoil("hung sockets", () => {});
export const resetSockets = spoil("reset sockets", (response) => response.socket?.resetAndDestroy());
export const cutBodies = spoil("cut bodies", (response) => {
  response.writeHead(200, { "content-type": "application/json", "content-length": 500 });
  response.write('{"choices": [{"message": {"content": "I have', () => response.destroy());
});

async function goDown({ gate, ledger }: TestRun): Promise<void> {
  await gate.goDown();
  ledger.excuseUnstored();
}

export function outage(seconds: number): Fault {
  return {
    kind: `the endpoint down for ${seconds} s`,
    async inject(run) {
      await goDown(run);
      await sleep(seconds * 1000);
      await run.gate.listen();
    },
  };
}

/** Expects Pawl to exit on a hold that names its cause, and returns `pawl status`. */
export async function expectHold(run: TestRun, cause: HoldCause, words: RegExp) {
  run.gate.open();
  for (const { status, stderr } of await run.ended()) {
    expect(status, stderr).toBe(3);
    expect(stderr).toMatch(words);
    expect(stderr).toMatch(new RegExp(`pawl (resume|resolve) ${RUN}`));
  }
  const status = await run.sandbox.json(["status", RUN]);
  expect(status.status).toBe("held");
  expect(status.hold ?? status.held_episodes[0]).toMatchObject({ cause });
  return status;
}

/** For a run with a short `run.outage_seconds`. */
export const downForGood: Fault = {
  kind: "the endpoint down for good",
  async inject(run) {
    await goDown(run);
    await expectHold(run, "endpoint_down", /has failed for \d+ s/);
    await run.gate.listen();
    run.resume();
  },
};

function refuse(kind: string, reply: RawReply, words: RegExp): Fault {
  return {
    kind,
    async inject(run) {
      run.gate.meddle = () => reply;
      await expectHold(run, "endpoint_refused", words);
      run.gate.meddle = null;
      run.resume();
    },
  };
}

export const keyRevoked = refuse(
  "the key revoked",
  refusal(401, "Incorrect API key provided", "invalid_api_key"),
  /Incorrect API key.*_API_KEY/s,
);
export const quotaSpent = refuse(
  "the quota spent",
  refusal(429, "You exceeded your current quota", "insufficient_quota"),
  /exceeded your current quota.*Add credit/s,
);
