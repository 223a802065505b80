// One conversation, for the tests of every API.
import type { ChatMessage, ChatRequest } from "../../../src/core/chat.js";
import { anthropic } from "./anthropic.mjs";
import { chat } from "./chat.mjs";
import { responses } from "./responses.mjs";

export const PROVIDERS = { chat, responses, anthropic };
/** Each API, unstreamed and streamed. */
export const EVERY_FORM = Object.keys(PROVIDERS).flatMap((api) => [
  [api, undefined],
  [api, true],
]);
export const EXACT = '{"id":1800000000000000001,"gb":2.0}';
export const HI = { content: "Hi" };
export const CALLING = {
  thought: "I should look it up.",
  toolCalls: [
    { name: "orders_find", arguments: EXACT },
    { name: "batch.parallel", arguments: "{}" },
  ],
};
export const OPENING: ChatRequest = {
  messages: [
    { role: "system", content: "Help." },
    { role: "assistant", content: "Hi!" },
    { role: "user", content: "My order?" },
  ],
  tools: [{ type: "function", function: { name: "orders.find", parameters: { type: "object" } } }],
  seed: 3,
};

/** The request that follows a reply, as a Target builds it: with ids of its own, and no reasoning. */
export function following(request: ChatRequest, { text, calls }): ChatRequest {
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
