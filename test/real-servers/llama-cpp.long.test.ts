// Pawl's gateway against llama.cpp's server, with a real model. Its chat template begins a thought and a call.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { ChatRequest } from "../../src/core/chat.js";
import { withOwnReasoning } from "../../src/episode/pass-back.js";
import { EVERY_FORM, following, OPENING } from "../models/providers/conversation.js";
import { gatewayFor, HELLO, model } from "../models/rig.js";
import { type Server, startLlamaCpp } from "./servers.js";

const KEY = "sk-llama-key-1";
const CONTEXT = 512;
const TALK: ChatRequest = { messages: OPENING.messages };
const ONE_ID = { type: "object", properties: { id: { enum: [7] } }, required: ["id"] };
const ASKING: ChatRequest = {
  ...TALK,
  tools: [{ type: "function", function: { name: "orders.find", parameters: ONE_ID } }],
};

let server: Server;

beforeAll(async () => {
  server = await startLlamaCpp({
    parallel: 1,
    "ctx-size": CONTEXT,
    "api-key": KEY,
    "chat-template-file": join(import.meta.dirname, "think-and-call.jinja"),
  });
}, 30 * 60_000);

afterAll(() => server?.close());

describe.each(EVERY_FORM)("%s, stream: %s", (api, stream) => {
  function gateway(params: object, key = KEY) {
    const target = model(server.url, { ...(api !== "chat" && { api }), stream, params, timeoutSeconds: 200 });
    return gatewayFor({ models: { target }, keys: { target: key }, outageSeconds: 0 });
  }

  test("a reply that max_tokens ends says so, and the next turn reads the cache", async () => {
    const { call, told } = gateway({ max_tokens: 3, temperature: 0 });
    const first = await call("target", TALK);
    expect(first).toMatchObject({
      text: expect.stringMatching(/\w/),
      finishReason: "length",
      tokens: { completion: 3 },
      scripted: false,
    });
    const { tokens } = await call("target", following(TALK, first));
    expect(tokens.cached).toBeGreaterThanOrEqual(first.tokens.prompt - 1);
    expect(tokens.prompt).toBeGreaterThan(tokens.cached);
    expect(told.retries).toEqual([]);
  });

  test("reasoning and a call are read, and both go back with the result", async () => {
    const calling = gateway({
      max_tokens: 70,
      temperature: 0,
      tool_choice: "required",
      parallel_tool_calls: false,
    });
    const brief = gateway({ max_tokens: 1, temperature: 0 });
    const asks = [calling.ask, brief.ask];
    const remembering = withOwnReasoning((role, request) => asks.shift()(role, request));
    const first = await remembering("target", ASKING);
    // A stream's pieces leave out what the template wrote. Only Responses ends with the whole reply.
    const reasoning = stream && api !== "responses" ? null : "Look it up.";
    expect(first).toMatchObject({
      text: "",
      reasoning,
      calls: [{ name: "orders.find", arguments: expect.stringMatching(/^\{\s*"id":\s*7\s*\}$/) }],
    });
    const next = following(ASKING, first);
    const withReasoning = await remembering("target", next);
    const without = await brief.call("target", next);
    expect(withReasoning.tokens.prompt > without.tokens.prompt).toBe(reasoning !== null);
  });

  test("a call that the server cannot parse is the model's fault, and no outage", async () => {
    expect(
      await gateway({ max_tokens: 2, temperature: 0 }).call("target", { ...ASKING, ...HELLO }),
    ).toMatchObject({
      calls: [],
      badCall: expect.stringContaining("could not read its tool call"),
    });
  });

  test("a prompt that is longer than the context is an overflow", async () => {
    const messages = [{ role: "user", content: "Be kind. ".repeat(CONTEXT) }];
    expect(await gateway({ max_tokens: 3 }).call("target", { messages })).toMatchObject({
      kind: "overflow",
    });
  });

  test("a wrong key holds the run", async () => {
    expect(await gateway({}, "sk-wrong-key-1").hold()).toMatchObject({
      scope: "run",
      wayOut: expect.stringContaining("agent.llm.api_key"),
    });
  });
});
