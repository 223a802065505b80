import type { ServerResponse } from "node:http";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import type { ChatMessage } from "../../src/core/chat.js";
import { endpointFor, HELLO, inTurn, rig } from "./rig.js";

const HI = { content: "Hi" };
const SILENCE = { raw: () => {} };
const failure = (status: number, message: string, code?: string) =>
  respond(status, { error: { message, code } });

function cutBody(response: ServerResponse) {
  response.writeHead(200, { "content-length": 500 }).write('{"choices": [', () => response.destroy());
}

describe("a passing fault", () => {
  test.each([
    ["500", failure(500, "Oops"), true],
    ["503 as a page", respond(503, "<html>Unavailable</html>"), true],
    ["429", failure(429, "Rate limit reached"), true],
    [
      "429 that only speaks of quota",
      failure(
        429,
        "You exceeded your current quota, please check your plan and billing details.",
        "RESOURCE_EXHAUSTED",
      ),
      true,
    ],
    ["504", failure(504, "Gateway timeout"), false],
    ["200 with an error", failure(200, "Upstream failed"), false],
    ["200 with no choices", respond(200, { choices: [] }), false],
    ["200 with a proxy's page", respond(200, "<html>Please sign in</html>"), false],
    ["200 with nothing", respond(200, ""), false],
    ["200 that the server broke off", { content: "Hel", finishReason: "error" }, false],
    ["a cut body", { raw: cutBody }, false],
    ["a reset connection", { raw: (response: ServerResponse) => response.destroy() }, false],
  ])("%s is sent again, and refunded only if it surely cost nothing", async (_, fault, free) => {
    const { call, told, received } = await rig(inTurn(fault, HI));
    expect(await call()).toMatchObject({ text: "Hi" });
    expect(received.map(({ text }) => text)).toEqual([received[0]?.text, received[0]?.text]);
    expect(told).toMatchObject({ reserved: { length: 2 }, refunds: free ? 1 : 0, retries: { length: 1 } });
  });

  test.each([
    ["before its headers", SILENCE],
    ["within its body", { raw: (response: ServerResponse) => response.writeHead(200).write("{") }],
  ])("a socket that hangs %s is given up at the role's timeout", async (_, hang) => {
    const { call, told } = await rig(inTurn(hang, HI), { timeoutSeconds: 0.4 });
    expect(await call()).toMatchObject({ text: "Hi" });
    expect(told.retries[0]).toContain("timeout of 0.4 s");
    expect(told.refunds).toBe(0);
  });

  test("an endpoint that was down is used when it is back", async () => {
    const { call, told, endpoint } = await rig(inTurn(HI));
    await endpoint.close();
    const answer = call();
    await vi.waitUntil(() => told.retries.length > 0, 30_000);
    await endpointFor(inTurn(HI), endpoint.port);
    expect(await answer).toMatchObject({ text: "Hi" });
    expect(told.refunds).toBe(told.reserved.length - 1);
  });

  test("holds the run once it has lasted the outage", async () => {
    const { hold, received } = await rig(inTurn(failure(502, "Bad gateway")), {}, { outageSeconds: 0.5 });
    expect(await hold("simulator")).toMatchObject({
      cause: "endpoint_down",
      scope: "run",
      message: expect.stringMatching(/simulator's endpoint .* 502: Bad gateway/),
      wayOut: expect.stringContaining("pawl resume <run> --benchmark.user_simulator.llm.base_url"),
    });
    expect(received.length).toBeGreaterThan(1);
  });
});

test("an answer that takes over 300 s, within the role's timeout, is awaited", async () => {
  // Moves on the clock by which undici would give up.
  const { tick }: { tick(ms: number): void } = createRequire(import.meta.url)("undici/lib/util/timers.js");
  const slowly = () => {
    for (let second = 0; second < 400; second++) tick(1000);
    return sleep(20, HI);
  };
  const { call, told } = await rig(slowly, { timeoutSeconds: 600 }, { outageSeconds: 0 });
  expect(await call()).toMatchObject({ text: "Hi" });
  expect(told.retries).toEqual([]);
});

describe("a lasting fault", () => {
  test.each([
    [failure(429, "You exceeded your current quota", "insufficient_quota"), "Add credit"],
    [failure(402, "Insufficient Balance"), "Add credit"],
    [failure(400, "Your credit balance is too low"), "Add credit"],
    [failure(401, "Incorrect API key provided"), "--benchmark.judge.llm.api_key"],
    [failure(403, "Forbidden"), "--benchmark.judge.llm.api_key"],
    [respond(400, [{ error: { message: "API key not valid." } }]), "--benchmark.judge.llm.api_key"],
    [failure(404, "The model `tiny` does not exist"), "--benchmark.judge.llm.model_name"],
    [
      failure(400, "Unsupported value: 'temperature' does not support 0 with this model."),
      "--benchmark.judge.llm.temperature",
    ],
    [
      failure(400, "max_tokens is too large: 9000. This model supports at most 4096."),
      "--benchmark.judge.llm.max_tokens",
    ],
  ])("%# holds at once, naming the role and the way out", async (fault, wayOut) => {
    const { hold, told, received } = await rig(inTurn(fault), {
      params: { temperature: 0, max_tokens: 9000 },
    });
    expect(await hold("judge")).toMatchObject({
      cause: "endpoint_refused",
      scope: "run",
      message: expect.stringContaining("judge's endpoint"),
      wayOut: expect.stringContaining(wayOut),
    });
    expect(received).toHaveLength(1);
    expect(told).toMatchObject({ refunds: 1, retries: [] });
  });
});

test("a content filter holds only the episode that it objects to", async () => {
  const { hold } = await rig(inTurn(failure(400, "The prompt was filtered", "content_filter")));
  expect(await hold("simulator")).toMatchObject({
    scope: "episode",
    wayOut: expect.stringContaining("--unscored"),
  });
  expect(await hold("optimiser")).toMatchObject({
    scope: "run",
    wayOut: expect.stringContaining("--finish"),
  });
});

test.each([
  failure(400, "Too long", "context_length_exceeded"),
  failure(400, "Your input exceeds the context window of this model."),
  failure(400, "prompt is too long: 210000 tokens > 200000 maximum"),
  failure(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
  failure(400, "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it"),
  failure(
    400,
    "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 8192 tokens",
  ),
  respond(400, { object: "error", message: "This model's maximum context length is 8192 tokens." }),
])("an overflow (%#) is an answer, and is not sent again", async (fault) => {
  const { call, received } = await rig(inTurn(fault), { params: { max_tokens: 4096 } });
  expect(await call()).toMatchObject({ kind: "overflow" });
  expect(received).toHaveLength(1);
});

test.each([
  respond(200, { error: { code: 429, message: "You have exceeded your daily token limit" } }),
  failure(500, "RateLimitError: request exceeds the token limit of 6000 tokens per minute"),
])("a spent allowance of tokens (%#) is no overflow, and so no score", async (fault) => {
  const { call } = await rig(inTurn(fault, HI));
  expect(await call()).toMatchObject({ text: "Hi" });
});

describe("an endpoint's dialect", () => {
  const rename = failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");

  test("max_tokens is renamed for calls in flight and to come, and the wire form stays", async () => {
    const { call, gateway, received } = await rig(({ body }) => ("max_tokens" in body ? rename : HI), {
      params: { max_tokens: 50 },
    });
    const before = gateway.wire("target", HELLO);
    expect(await Promise.all([call(), call(), call()])).toMatchObject(Array(3).fill({ text: "Hi" }));
    const sends = received.length;
    await call();
    expect(received.slice(sends).map(({ body }) => body.max_completion_tokens)).toEqual([50]);
    expect(gateway.wire("target", HELLO)).toBe(before);
  });

  test("a refusal that outlasts the renaming holds", async () => {
    const { hold, received } = await rig(inTurn(rename), { params: { max_tokens: 50 } });
    expect((await hold()).wayOut).toContain("--agent.llm.max_tokens");
    expect(received).toHaveLength(2);
  });

  test("a trial's seed is dropped, on record, where the endpoint takes none", async () => {
    const { call, told } = await rig(({ body }) =>
      "seed" in body ? failure(400, 'Unknown name "seed"') : HI,
    );
    expect(await call("target", { ...HELLO, seed: 3 })).toMatchObject({ text: "Hi" });
    expect(told.retries).toEqual([expect.stringContaining("seed")]);
  });

  const lookUp = { id: "c1", type: "function", function: { name: "look_up", arguments: "{}" } } as const;
  const [system, greeting, user, calling, result] = [
    { role: "system", content: "Help." },
    { role: "assistant", content: "Hi!" },
    { role: "user", content: "My order?" },
    { role: "assistant", content: null, tool_calls: [lookUp] },
    { role: "tool", content: "Sent.", tool_call_id: "c1" },
  ] as const satisfies ChatMessage[];
  const talk = { messages: [system, greeting, user, calling, result] };
  const signature = { google: { thought_signature: "skip_thought_signature_validator" } };
  const blank = { reasoning_content: " " };

  test.each([
    [
      400,
      "Conversation roles must alternate user/assistant/user/assistant/...",
      [system, user, calling, result],
    ],
    [
      500,
      "Jinja Exception: Conversation roles must alternate user/assistant",
      [system, user, calling, result],
    ],
    [400, "A conversation must start with a user message.", [system, user, calling, result]],
    [
      400,
      "Function call is missing a thought_signature in functionCall parts.",
      [system, greeting, user, { ...calling, tool_calls: [{ ...lookUp, extra_content: signature }] }, result],
    ],
    [
      400,
      "The `reasoning_content` in the thinking mode must be passed back to the API.",
      [system, { ...greeting, ...blank }, user, { ...calling, ...blank }, result],
    ],
  ])(
    "after %i %s the messages are sent in that form, and the wire form stays",
    async (status, words, sent) => {
      const { call, gateway, received, told } = await rig(inTurn(failure(status, words), HI));
      const before = gateway.wire("target", talk);
      expect(await call("target", talk)).toMatchObject({ text: "Hi" });
      expect(received.map(({ body }) => body.messages)).toEqual([talk.messages, sent]);
      expect(told.retries).toEqual([expect.stringContaining(words)]);
      expect(gateway.wire("target", talk)).toBe(before);
    },
  );
});

describe("stopping", () => {
  const stop = new Error("Stop");

  test("the signal ends a back-off with its reason", async () => {
    const { call, received } = await rig(inTurn(failure(500, "Oops")));
    const controller = new AbortController();
    const hooks = {
      signal: controller.signal,
      retrying: async () => void setTimeout(() => controller.abort(stop)),
    };
    await expect(call("target", HELLO, hooks)).rejects.toBe(stop);
    expect(received).toHaveLength(1);
  });

  test("the signal lets a request in flight finish", async () => {
    const controller = new AbortController();
    const { call } = await rig(() => {
      controller.abort(stop);
      return sleep(50, HI);
    });
    expect(await call("target", HELLO, { signal: controller.signal })).toMatchObject({ text: "Hi" });
  });

  test("a refused reservation sends nothing, passes through, and frees its place", async () => {
    const limits = { concurrency: 1, requestsPerMinute: null, tokensPerMinute: null };
    const { call, received } = await rig(inTurn(HI), { limits });
    await expect(call("target", HELLO, { reserve: () => Promise.reject(stop) })).rejects.toBe(stop);
    await call();
    expect(received).toHaveLength(1);
  });

  test("closing ends requests in flight and those that wait, and refunds neither", async () => {
    const limits = { concurrency: 1, requestsPerMinute: null, tokensPerMinute: null };
    const { call, gateway, received, told } = await rig(inTurn(SILENCE), { limits });
    const ended = Promise.allSettled([call(), call()]);
    await vi.waitUntil(() => received.length === 1, 30_000);
    await gateway.close();
    expect(await ended).toMatchObject(
      Array(2).fill({ reason: { message: expect.stringContaining("closed") } }),
    );
    expect(told).toMatchObject({ reserved: { length: 1 }, refunds: 0, retries: [] });
  });
});
