import { Anthropic } from "@anthropic-ai/sdk";
import { OpenAI } from "openai";
import { expect, onTestFinished, test } from "vitest";
import { httpRig } from "./agents.js";
import { LOOK, TASK } from "./script.js";
// @ts-expect-error: plain JavaScript.
import { startThreeApis } from "./three-apis.mjs";

const options = { apiKey: "the-agents-own", maxRetries: 0 };
const own = { model: "its-own", temperature: 1, top_p: 0.5 };
const given = JSON.stringify(LOOK.arguments);

/** For each API: one request through its maker's SDK, whole or streamed, and what that must give. */
const APIS = {
  chat: {
    ask(baseURL: string, content: string, stream: boolean) {
      const { completions } = new OpenAI({ ...options, baseURL }).chat;
      const body = { ...own, max_completion_tokens: 9, messages: [{ role: "user" as const, content }] };
      const withUsage = { ...body, stream_options: { include_usage: true } };
      return stream ? completions.stream(withUsage).finalChatCompletion() : completions.create(body);
    },
    limit: { max_completion_tokens: 500 },
    reply: {
      choices: [{ message: { content: "One moment.", tool_calls: [{ function: { arguments: given } }] } }],
      usage: { completion_tokens: 10 },
    },
  },
  responses: {
    async ask(baseURL: string, content: string, stream: boolean) {
      const { responses } = new OpenAI({ ...options, baseURL });
      const body = { ...own, max_output_tokens: 9, input: [{ role: "user" as const, content }] };
      if (!stream) return responses.create(body);
      const deltas: string[] = [];
      const events = responses
        .stream(body)
        .on("response.output_text.delta", ({ snapshot }) => deltas.push(snapshot));
      const response = await events.finalResponse();
      return { ...response, output_text: deltas.at(-1) };
    },
    limit: { max_output_tokens: 500 },
    reply: { output_text: "One moment.", output: [{ summary: [{ text: "Hm." }] }, {}, { arguments: given }] },
  },
  anthropic: {
    ask(url: string, content: string, stream: boolean) {
      const defaultHeaders = { "anthropic-beta": "a-feature" };
      const { messages } = new Anthropic({ ...options, baseURL: url.replace(/\/v1$/, ""), defaultHeaders });
      const body = { ...own, max_tokens: 9, messages: [{ role: "user" as const, content }] };
      return stream ? messages.stream(body).finalMessage() : messages.create(body);
    },
    limit: { max_tokens: 500 },
    reply: {
      content: [{ thinking: "Hm.", signature: "signed" }, { text: "One moment." }, { input: LOOK.arguments }],
      usage: { input_tokens: 100, output_tokens: 10 },
    },
  },
};

test.each(Object.entries(APIS))(
  "model_url serves %s, streamed or not, with agent.llm's settings",
  async (api, { ask, limit, reply }) => {
    const model = await startThreeApis(() => ({ content: "One moment.", toolCalls: [LOOK] }));
    onTestFinished(model.close);
    const llm = {
      api,
      base_url: model.url,
      temperature: 0,
      max_tokens: 500,
      price: { input: 1000, output: 0 },
    };
    const replies: unknown[] = [];
    const rig = await httpRig(
      async ({ model_url, instruction }) => {
        for (const stream of [false, true]) replies.push(await ask(model_url, instruction, stream));
        return { text: "Done." };
      },
      { keys: { llm } },
    );

    const { hold, outcome } = await rig.play(TASK);

    expect(hold).toBeNull();
    expect(replies).toMatchObject([reply, reply, reply, reply]);
    expect(outcome?.modelCalls?.map(({ costUsd }) => costUsd)).toEqual([0.1, 0.1, 0.1, 0.1]);
    for (const {
      body: { messages, input, ...parameters },
      headers,
    } of model.received) {
      expect(messages ?? input).toEqual([{ role: "user", content: "Be kind." }]);
      expect(parameters).toEqual({ model: "scripted-target", temperature: 0, top_p: 0.5, ...limit });
      expect(JSON.stringify(headers)).not.toContain(options.apiKey);
      expect(headers["anthropic-beta"]).toBe(api === "anthropic" ? "a-feature" : undefined);
    }
  },
);
