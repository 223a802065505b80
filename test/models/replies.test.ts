import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { priceOf, tariffOf } from "../../src/experiment/prices.js";
import { splitReasoning } from "../../src/models/markup.js";
import { wireForm } from "../../src/models/wire.js";
import { HELLO, inTurn, model, rig } from "./rig.js";

async function answerTo(message: object, rest: object = {}, settings: Parameters<typeof rig>[1] = {}) {
  const { call } = await rig(inTurn(respond(200, { choices: [{ message }], ...rest })), settings);
  return call();
}

describe("a request", () => {
  test("is sent as its wire form: the model, the role's parameters and the trial's seed", async () => {
    const params = { temperature: 0, seed: 1, top_k: 20, stream: true, parallel_tool_calls: false };
    const { call, gateway, received } = await rig(inTurn({ content: "Hi" }), { params });
    const request = { ...HELLO, tools: [], seed: 7 };
    expect(await call("target", request)).toMatchObject({ text: "Hi", scripted: true, finishReason: "stop" });
    expect(received[0]?.text).toBe(gateway.wire("target", request));
    expect(received[0]?.body).toEqual({ model: "tiny", temperature: 0, top_k: 20, seed: 7, ...HELLO });
  });

  test("has one wire form whatever the endpoint or the order of its parameters", () => {
    const first = model("http://127.0.0.1:1/v1", { params: { a: 1, b: 2 } });
    const second = model("http://127.0.0.1:2/v1", { params: { b: 2, a: 1 } });
    expect(wireForm(first, HELLO)).toBe(wireForm(second, HELLO));
  });

  test("has no seed when the role's is null", () => {
    expect(wireForm({ model: "tiny", params: { seed: null } }, { ...HELLO, seed: 7 })).not.toContain("seed");
  });

  test("to Azure's dated API carries its version, its kind of key and the role's headers", async () => {
    const azure = { apiVersion: "2024-10-21", headers: { "X-Team": "support" } };
    const { call, received } = await rig(inTurn({ content: "Hi" }), azure, { keys: { target: "azure-key" } });
    await call();
    expect(received).toMatchObject([
      {
        path: "/v1/chat/completions?api-version=2024-10-21",
        headers: { "api-key": "azure-key", "x-team": "support" },
      },
    ]);
    expect(received[0]?.headers.authorization).toBeUndefined();
  });
});

describe("a reply", () => {
  test("whose content is a list of parts is joined, without its thinking", async () => {
    const content = [
      { type: "thinking", thinking: "Hm." },
      { type: "text", text: "Hel" },
      { type: "text", text: "lo" },
    ];
    expect(await answerTo({ content })).toMatchObject({ text: "Hello", reasoning: "Hm.", scripted: false });
  });

  test.each([
    [{ content: "<think>Hm.</think>\n\nDone." }, "Done.", "Hm."],
    [{ content: "Hm.\n</think>\nDone." }, "Done.", "Hm."],
    [{ content: "<think>Hm, cut o" }, "", "Hm, cut o"],
    [{ content: "<think>\n\n</think>\n\nDone." }, "Done.", null],
    [{ content: "<think>a</think>One. <think>b</think>Two." }, "One. Two.", "a\n\nb"],
    [{ content: "<think>a</think>Done.</think>" }, "Done.", "a"],
    [{ content: "Done.", reasoning_content: "Hm." }, "Done.", "Hm."],
    [{ content: null, reasoning: "Hm." }, "", "Hm."],
    [{ content: " I think so. " }, " I think so. ", null],
    [
      { content: "<INS>Plan in <think></think> tags.</INS>" },
      "<INS>Plan in <think></think> tags.</INS>",
      null,
    ],
    [
      { content: "Use <INS> tags: <INS>a</INS></think><INS>b</INS>" },
      "<INS>b</INS>",
      "Use <INS> tags: <INS>a</INS>",
    ],
  ])("%j is split into text and reasoning", async (message, text, reasoning) => {
    expect(await answerTo(message)).toMatchObject({ text, reasoning });
  });

  test("never shows its reasoning as text, whatever either says", () => {
    const words = fc.string().filter((text) => !text.includes("<"));
    const property = fc.property(words, words, fc.constantFrom("<think>", ""), (thought, said, opening) => {
      expect(splitReasoning(`${opening}${thought}</think>${said}`)).toEqual({
        text: said.trim(),
        thoughts: [thought],
      });
    });
    fc.assert(property, { seed: 1 });
  });

  test("keeps the text of its calls' arguments, and prints those that came as an object", async () => {
    const tool_calls = [
      { id: "a", function: { name: "f", arguments: '{"gb": 2.0}' } },
      { function: { name: "g", arguments: { id: 1 } } },
    ];
    expect(await answerTo({ tool_calls })).toMatchObject({
      calls: [
        { id: "a", name: "f", arguments: '{"gb": 2.0}' },
        { id: "", name: "g", arguments: '{"id":1}' },
      ],
    });
  });
});

describe("tokens and cost", () => {
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 100,
    prompt_tokens_details: { cached_tokens: 400 },
  };

  test.each([undefined, null, {}, { prompt_tokens: 0, completion_tokens: 0 }, { prompt_tokens: "many" }])(
    "are unknown, not 0, when usage is %j",
    async (given) => {
      const answer = await answerTo({ content: "Hi" }, { usage: given }, { model: "gpt-4.1" });
      expect(answer).toMatchObject({ text: "Hi", tokens: null, costUsd: null });
    },
  );

  test("a model with no known price has tokens and no cost", async () => {
    const tokens = { prompt: 1000, completion: 100, cached: 400 };
    expect(await answerTo({ content: "Hi" }, { usage })).toMatchObject({ tokens, costUsd: null });
  });

  test("a listed model is charged less for cached tokens", async () => {
    const answer = await answerTo({ content: "Hi" }, { usage }, { model: "gpt-4.1" });
    expect(answer).toMatchObject({ costUsd: expect.closeTo((600 * 2 + 400 * 0.5 + 100 * 8) / 1e6, 9) });
  });

  test("the role's own price comes first, and may be 0", async () => {
    const price = { input: 0, output: 0, cachedInput: null };
    expect(await answerTo({ content: "Hi" }, { usage }, { model: "gpt-4.1", price })).toMatchObject({
      costUsd: 0,
    });
  });

  test("cache writes and reads are counted at their own rates, with what they saved", async () => {
    const using = (details) => ({
      usage: { prompt_tokens: 100_000, completion_tokens: 0, prompt_tokens_details: details },
    });
    const cost = (details, settings) => answerTo({ content: "Hi" }, using(details), settings);
    const own = { price: { input: 4, output: 20, cachedInput: 0.4 } };
    for (const settings of [{ model: "gpt-5.6" }, own]) {
      expect([
        await cost({ cache_write_tokens: 100_000 }, settings),
        await cost({ cached_tokens: 100_000 }, settings),
      ]).toMatchObject([
        { costUsd: expect.closeTo(0.5, 9), cacheSavedUsd: expect.closeTo(-0.1, 9) },
        { costUsd: expect.closeTo(0.04, 9), cacheSavedUsd: expect.closeTo(0.36, 9) },
      ]);
    }
  });

  test.each([
    ["claude-sonnet-4-5", 0.6],
    ["gpt-4.1", 0.2],
  ])("a write for an hour to %s costs $%f", async (name, usd) => {
    const tariff = await tariffOf(model("http://127.0.0.1:1/v1", { model: name }));
    const tokens = {
      prompt: 100_000,
      completion: 0,
      cached: 0,
      cacheWrite: 100_000,
      cacheWriteHour: 100_000,
    };
    expect(tariff?.cost(tokens)).toBeCloseTo(usd, 9);
  });

  test("what a reply says was billed is the cost, unless the role has a price", async () => {
    const billed = { usage: { ...usage, cost: 0.25 } };
    const price = { input: 0, output: 0, cachedInput: null };
    for (const [settings, costUsd] of [
      [{}, 0.25],
      [{ model: "gpt-4.1" }, 0.25],
      [{ price }, 0],
    ]) {
      expect(await answerTo({ content: "Hi" }, billed, settings)).toMatchObject({ costUsd });
    }
  });

  test("thinking that is counted only in the total is counted as output", async () => {
    const answer = await answerTo({ content: "Hi" }, { usage: { ...usage, total_tokens: 1600 } });
    expect(answer).toMatchObject({ tokens: { completion: 600 } });
  });

  test("a model that Ollama serves does not get its maker's price", async () => {
    const local = model("http://localhost:11434/v1", { model: "deepseek-r1", provider: "ollama" });
    expect(await priceOf(local)).toBeNull();
  });

  test("a send reserves its prompt and a modest completion, at no cost when there is no price", async () => {
    const request = { messages: [{ role: "user" as const, content: "word".repeat(1000) }] };
    const price = { input: 1, output: 1, cachedInput: null };
    const priced = await rig(inTurn({ content: "Hi" }), { price, params: { max_tokens: 100_000 } });
    const unpriced = await rig(inTurn({ content: "Hi" }));
    await Promise.all([priced.call("target", request), unpriced.call("target", request)]);
    expect(priced.told.reserved).toEqual([
      { tokens: expect.closeTo(1270, -2), usd: expect.closeTo(0.00127, 4) },
    ]);
    expect(unpriced.told.reserved[0]?.usd).toBe(0);
  });
});
