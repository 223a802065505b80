import { isObject } from "../../../core/json.js";
import { objectsIn, textOf } from "../json-tree.js";
import type { ServedApi } from "./api.js";

export const chat: ServedApi = {
  path: "/chat/completions",

  toolResults: ({ messages }) =>
    objectsIn(messages)
      .filter(({ role }) => role === "tool")
      .map((message) => [String(message.tool_call_id), textOf(message.content)]),

  stream({ choices, usage, ...head }, { stream_options: options }) {
    const chunk = (rest: object) => ({ data: { ...head, object: "chat.completion.chunk", ...rest } });
    const chunks = objectsIn(choices).flatMap(({ message, finish_reason, logprobs, index = 0 }) => {
      const { tool_calls, ...said } = isObject(message) ? message : {};
      const calls = objectsIn(tool_calls).map((call, at) => ({ ...call, index: at }));
      const delta = { role: "assistant", ...said, ...(calls.length > 0 && { tool_calls: calls }) };
      return [
        chunk({ choices: [{ index, delta, logprobs, finish_reason: null }] }),
        chunk({ choices: [{ index, delta: {}, finish_reason: finish_reason ?? "stop" }] }),
      ];
    });
    // A client that did not ask for this chunk may not expect one with no choice.
    if (usage && isObject(options) && options.include_usage) chunks.push(chunk({ choices: [], usage }));
    return [...chunks, { data: "[DONE]" }];
  },
};
