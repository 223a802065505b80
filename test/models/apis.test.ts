import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import type { Answer, Ask, ChatMessage, ChatRequest } from "../../src/core/chat.js";
import { withOwnReasoning } from "../../src/episode/pass-back.js";
import { anthropic } from "./providers/anthropic.mjs";
import { chat } from "./providers/chat.mjs";
import { responses } from "./providers/responses.mjs";
import { startProvider } from "./providers/server.mjs";
import { gatewayFor, HELLO, inTurn, model } from "./rig.js";

const PROVIDERS = { chat, responses, anthropic };
const EXACT = '{"id":1800000000000000001,"gb":2.0}';
const HI = { content: "Hi" };
const CALLING = {
  thought: "I should look it up.",
  toolCalls: [
    { name: "orders_find", arguments: EXACT },
    { name: "batch.parallel", arguments: "{}" },
  ],
};
const OPENING: ChatRequest = {
  messages: [
    { role: "system", content: "Help." },
    { role: "assistant", content: "Hi!" },
    { role: "user", content: "My order?" },
  ],
  tools: [{ type: "function", function: { name: "orders.find", parameters: { type: "object" } } }],
  seed: 3,
};

afterEach(() => vi.unstubAllEnvs());

async function provider(api, replies, changes = {}, options = {}) {
  const endpoint = await startProvider(PROVIDERS[api](), inTurn(...replies));
  onTestFinished(endpoint.close);
  const settings = model(endpoint.url, { ...(api !== "chat" && { api }), ...changes });
  return { ...endpoint, ...gatewayFor({ models: { target: settings, simulator: settings }, ...options }) };
}

/** The request that follows a reply, as a Target builds it: with ids of its own, and no reasoning. */
function following(request: ChatRequest, { text, calls }): ChatRequest {
  const tool_calls = calls.map(({ id: _, ...call }, index) => ({
    id: `c${index}`,
    type: "function",
    function: call,
  }));
  const turns: ChatMessage[] =
    calls.length > 0
      ? [
          { role: "assistant", content: null, tool_calls },
          ...tool_calls.map(({ id }) => ({ role: "tool", content: "Sent.", tool_call_id: id })),
        ]
      : [
          { role: "assistant", content: text },
          { role: "user", content: "Thanks." },
        ];
  return { ...request, messages: [...request.messages, ...turns] };
}

describe.each(
  Object.keys(PROVIDERS).flatMap((api) => [
    [api, undefined],
    [api, true],
  ]),
)("%s, stream: %s", (api, stream) => {
  test("calls keep their digits, tools their real names, and reasoning stays out of the text", async () => {
    const { call, told } = await provider(api, [{ ...CALLING, content: "Un moment, café ☕." }], { stream });
    expect(await call("target", OPENING)).toMatchObject({
      text: "Un moment, café ☕.",
      reasoning: CALLING.thought,
      calls: [{ name: "orders.find", arguments: EXACT }, { name: "batch.parallel" }],
      tokens: { prompt: expect.toSatisfy((n) => n > 10), completion: expect.toSatisfy((n) => n > 10) },
    });
    expect(told.retries).toEqual([]);
  });

  test("a model gets its own reasoning back, also on a later attempt, and no other role does", async () => {
    const { ask, received, told } = await provider(
      api,
      [CALLING, { thought: "It was sent.", content: "Sent." }, HI],
      { stream },
    );
    const journal: Answer[] = [];
    async function attempt(steps: number) {
      let step = 0;
      const journalled: Ask = async (role, request) => {
        journal[step] ??= JSON.parse(JSON.stringify(await ask(role, request)));
        return journal[step++];
      };
      const remembering = withOwnReasoning(journalled);
      let request = OPENING;
      while (step < steps) request = following(request, await remembering("target", request));
      return () => remembering("simulator", request);
    }
    await attempt(2);
    await (await attempt(3))();
    expect(told.retries).toEqual([]);
    expect(received.map(({ text }) => text.match(/I should look it up|It was sent/g)?.length ?? 0)).toEqual([
      0, 1, 2, 0,
    ]);
    expect(received[2].text.replaceAll("\\", "")).toContain(EXACT);
  });

  test("a reply cut off at max_tokens says so in one word", async () => {
    const finishReason = { chat: "length", responses: "max_output_tokens", anthropic: "max_tokens" }[api];
    const { call } = await provider(api, [{ content: "Your ord", finishReason }], { stream });
    expect(await call()).toMatchObject({ text: "Your ord", finishReason: "length" });
  });

  test("a filtered reply holds its episode", async () => {
    const finishReason = api === "anthropic" ? "refusal" : "content_filter";
    const { hold } = await provider(api, [{ content: "Well", finishReason }], { stream });
    expect(await hold()).toMatchObject({ scope: "episode" });
  });
});

describe.each(Object.keys(PROVIDERS))("%s", (api) => {
  test("a stream that breaks anywhere is sent again, and no part of it is used", async () => {
    const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
    const damages = [
      (events) => events.slice(0, 2),
      (events) => events.slice(0, -2),
      (events) => [...events.slice(0, 3), overloaded, ...events.slice(3)],
      (events) => [...events.slice(0, 2), '{"half": ', ...events.slice(3)],
    ];
    const calls = damages.map(async (editStream) => {
      const { call, told } = await provider(api, [{ ...CALLING, editStream }, HI], { stream: true });
      expect(await call()).toMatchObject({ text: "Hi", reasoning: null, calls: [] });
      expect(told).toMatchObject({ retries: { length: 1 }, refunds: 0 });
    });
    await Promise.all(calls);
  });

  test("reasoning that the endpoint no longer accepts is left out, on record", async () => {
    const first = await provider(api, [CALLING], { model: "one" });
    const second = await provider(api, [HI], { model: "another" });
    const asks = [first.ask, second.ask];
    const ask = withOwnReasoning((role, request) => asks.shift()(role, request));
    expect(await ask("target", following(OPENING, await ask("target", OPENING)))).toMatchObject({
      text: "Hi",
    });
    expect(second.told.changes).toContain("reasoning that the endpoint refused was not sent back");
  });

  test("only the role's own key is sent, whatever the SDKs' variables hold", async () => {
    for (const name of ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"])
      vi.stubEnv(name, "inherited");
    for (const maker of ["ANTHROPIC", "OPENAI"]) vi.stubEnv(`${maker}_CUSTOM_HEADERS`, "X-Key: inherited");
    const { call, received } = await provider(api, [HI], {}, { keys: { target: "sk-own-key-1" } });
    await call("target");
    await call("simulator");
    const sent = received.map(({ headers }) => headers["x-api-key"] ?? headers.authorization);
    expect(sent).toEqual([api === "anthropic" ? "sk-own-key-1" : "Bearer sk-own-key-1", undefined]);
    expect(JSON.stringify(received)).not.toContain("inherited");
  });
});

test("the providers' own SDKs read the scripted streams as Pawl does", async () => {
  const [messages, completions] = [await provider("anthropic", [CALLING]), await provider("chat", [CALLING])];
  const body = {
    model: "tiny",
    max_tokens: 9,
    messages: [{ role: "user", content: [{ type: "text", text: "Hi" }] }],
  };
  const claude = new Anthropic({ baseURL: new URL(messages.url).origin, apiKey: "k" });
  const gpt = new OpenAI({ baseURL: completions.url, apiKey: "k" });
  expect((await claude.messages.stream(body).finalMessage()).content).toMatchObject([
    { thinking: CALLING.thought },
    { name: "orders_find", input: { gb: 2 } },
    { input: {} },
  ]);
  expect((await gpt.chat.completions.stream(body).finalMessage()).tool_calls).toMatchObject(
    CALLING.toolCalls.map((call) => ({ function: call })),
  );
});

test("under the first rules, Chat Completions gets no reasoning back", async () => {
  const { call } = await provider("chat", [CALLING], {}, { rules: 1 });
  expect(await call("target", OPENING)).not.toHaveProperty("passBack");
});

describe("common parameters", () => {
  const params = {
    max_tokens: 900,
    reasoning_effort: "high",
    stop: "END",
    frequency_penalty: 0,
    tool_choice: "required",
    parallel_tool_calls: false,
  };

  test.each([
    [
      "responses",
      { max_output_tokens: 900, reasoning: { effort: "high" }, tool_choice: "required" },
      ["seed", "stop", "frequency_penalty"],
    ],
    [
      "anthropic",
      {
        max_tokens: 900,
        thinking: { type: "adaptive" },
        output_config: { effort: "high" },
        stop_sequences: ["END"],
        tool_choice: { type: "any", disable_parallel_tool_use: true },
      },
      ["seed", "frequency_penalty"],
    ],
  ])(
    "are translated for %s, and those that it lacks are left out, on record once",
    async (api, sent, lacking) => {
      const { call, received, told } = await provider(api, [HI], { params });
      await call("target", OPENING);
      await call("target", OPENING);
      expect(received[0].body).toMatchObject(sent);
      expect(told).toMatchObject({ changes: lacking.map((key) => `${key} was left out`), retries: [] });
    },
  );

  test("an older Claude gets the effort as a budget, with room for it", async () => {
    const refusal = respond(400, { error: { message: "adaptive thinking is not supported on this model" } });
    const { call, received } = await provider("anthropic", [refusal, HI], {
      params: { reasoning_effort: "high" },
    });
    await call();
    expect(received[1].body).toMatchObject({
      thinking: { type: "enabled", budget_tokens: 4096 },
      max_tokens: 20_096,
    });
  });
});

describe("Anthropic's cache", () => {
  const long: ChatRequest = {
    ...OPENING,
    messages: [{ role: "system", content: "Rule. ".repeat(2000) }, ...HELLO.messages],
  };

  test("is written once by requests that start together, and read by the next turn", async () => {
    const { call } = await provider("anthropic", [HI]);
    const answers = await Promise.all([1, 2, 3, 4].map(() => call("target", long)));
    expect(answers.map(({ tokens }) => tokens.cached > 3000)).toEqual([false, true, true, true]);
    expect((await call("target", following(long, answers[0]))).tokens.cached).toBe(answers[0].tokens.prompt);
  });

  test("is found again after a turn of more than 20 blocks", async () => {
    const toolCalls = Array(15).fill({ name: "orders_find", arguments: "{}" });
    const { call } = await provider("anthropic", [{ toolCalls }, HI]);
    const first = await call("target", long);
    expect((await call("target", following(long, first))).tokens.cached).toBe(first.tokens.prompt);
  });
});
