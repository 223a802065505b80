// Pawl's gateway against LiteLLM's proxy, which translates each API for the strict scripted endpoints behind it.
import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { withOwnReasoning } from "../../src/episode/pass-back.js";
import { CALLING, EVERY_FORM, following, HI, OPENING, PROVIDERS } from "../models/providers/conversation.js";
import { startProvider } from "../models/providers/server.mjs";
import { gatewayFor, inTurn, model } from "../models/rig.js";
import { type Server, startLiteLlm } from "./servers.js";

const KEY = `sk-${randomBytes(32).toString("hex")}`;
const MODELS = {
  chat: "deepseek/deepseek-reasoner",
  responses: "openai/responses/gpt-5.4",
  anthropic: "anthropic/claude-sonnet-4-6",
};
const UNSTORED = { store: false, include: ["reasoning.encrypted_content"] };
const ONE_CALL = { thought: CALLING.thought, toolCalls: [{ name: "orders_find", arguments: '{"id":7}' }] };
// Anthropic's models take no seed, and LiteLLM's refusal of one has a test of its own.
const UNSEEDED = { ...OPENING, seed: undefined };

const behind = {};
let script = inTurn(HI);
let proxy: Server;

beforeAll(async () => {
  const models = {};
  for (const [api, name] of Object.entries(MODELS)) {
    behind[api] = await startProvider(PROVIDERS[api](), (request) => script(request));
    const api_base = api === "anthropic" ? new URL(behind[api].url).origin : behind[api].url;
    models[api] = { model: name, api_base, api_key: "none", ...(api === "responses" && UNSTORED) };
  }
  proxy = await startLiteLlm(models, KEY);
}, 30 * 60_000);

afterAll(async () => {
  await proxy?.close();
  for (const endpoint of Object.values(behind)) endpoint.close();
});

describe.each(EVERY_FORM)("%s, stream: %s", (api, stream) => {
  function gateway(name: string, ...replies: object[]) {
    script = inTurn(...replies);
    const target = model(proxy.url, { ...(api !== "chat" && { api }), model: name, stream });
    return gatewayFor({ models: { target }, keys: { target: KEY }, outageSeconds: 120 });
  }

  // Each API in front of itself, and Chat Completions, the default, in front of the others.
  test.each(api === "chat" ? Object.keys(MODELS) : [api])(
    "a model on %s calls a tool, and gets its reasoning back",
    async (name) => {
      const { ask, told } = gateway(name, ONE_CALL, HI);
      const remembering = withOwnReasoning(ask);
      const first = await remembering("target", UNSEEDED);
      expect(first).toMatchObject({
        reasoning: ONE_CALL.thought,
        calls: [{ name: "orders.find", arguments: expect.stringMatching(/^\{"id": ?7\}$/) }],
        tokens: { prompt: expect.toSatisfy((count) => count > 10) },
      });
      expect(await remembering("target", following(UNSEEDED, first))).toMatchObject({ text: "Hi" });
      expect(told.retries).toEqual([]);
      expect(behind[name].received.at(-1).text).toContain(ONE_CALL.thought);
    },
  );

  test("a stream that breaks behind the proxy, or a 500, is sent again", async () => {
    // If a chat stream is closed in good order, LiteLLM makes up an end for it, and no client can tell.
    const cut = {
      content: "Your order was never",
      editStream: (events) => events.slice(0, 4),
      hangUp: api === "chat",
    };
    const broken = stream ? cut : respond(500, { error: { type: "api_error", message: "Oops" } });
    const { call, told } = gateway(api, broken, HI);
    expect(await call()).toMatchObject({ text: "Hi" });
    expect(told.retries).toHaveLength(1);
  });

  test("an overflow behind the proxy is one", async () => {
    const message = "prompt is too long: 210000 tokens > 200000 maximum";
    const { call } = gateway(api, respond(400, { error: { type: "invalid_request_error", message } }));
    expect(await call()).toMatchObject({ kind: "overflow" });
  });

  test("a model that the proxy does not have holds the run, naming model_name", async () => {
    expect(await gateway("unknown").hold()).toMatchObject({
      scope: "run",
      wayOut: expect.stringContaining("agent.llm.model_name"),
    });
  });

  test.runIf(api === "chat")("a seed that the proxy refuses is left out, on record", async () => {
    const { call, told } = gateway("anthropic", HI);
    expect(await call("target", OPENING)).toMatchObject({ text: "Hi" });
    expect(told.changes).toEqual(["seed was left out"]);
  });

  test.runIf(api === "anthropic")(
    "cache breakpoints pass through, and writes and reads come back",
    async () => {
      const { call } = gateway(api, HI);
      const system = { role: "system", content: `Rule ${stream}. `.repeat(1000) };
      const request = { messages: [system, ...OPENING.messages.slice(1)] };
      const first = await call("target", request);
      expect(first.tokens.cacheWrite).toBe(first.tokens.prompt);
      expect((await call("target", following(request, first))).tokens.cached).toBe(first.tokens.prompt);
    },
  );
});
