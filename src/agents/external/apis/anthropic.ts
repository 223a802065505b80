import { isObject, type JsonObject, stringifyJson } from "../../../core/json.js";
import { objectsIn, textOf } from "../json-tree.js";
import type { ServedApi } from "./api.js";

/** A block as it begins, and the deltas that fill it. */
function filling(block: JsonObject): [empty: JsonObject, deltas: JsonObject[]] {
  switch (block.type) {
    case "text":
      return [{ ...block, text: "" }, [{ type: "text_delta", text: block.text }]];
    case "thinking":
      return [
        { ...block, thinking: "", signature: "" },
        [
          { type: "thinking_delta", thinking: block.thinking },
          { type: "signature_delta", signature: block.signature },
        ],
      ];
    case "tool_use":
    case "server_tool_use":
      return [
        { ...block, input: {} },
        [{ type: "input_json_delta", partial_json: stringifyJson(block.input) }],
      ];
    default:
      return [block, []];
  }
}

export const anthropic: ServedApi = {
  path: "/messages",

  toolResults: ({ messages }) =>
    objectsIn(messages)
      .flatMap(({ content }) => objectsIn(content))
      .filter(({ type }) => type === "tool_result")
      .map((block) => [String(block.tool_use_id), textOf(block.content)]),

  stream(message) {
    const { content, stop_reason, stop_sequence = null } = message;
    const usage = isObject(message.usage) ? message.usage : {};
    const begun = {
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage: { ...usage, output_tokens: 0 },
    };
    const events = [
      { type: "message_start", message: { ...message, ...begun } },
      ...objectsIn(content).flatMap((block, index) => {
        const [content_block, deltas] = filling(block);
        return [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ];
      }),
      { type: "message_delta", delta: { stop_reason, stop_sequence }, usage },
      { type: "message_stop" },
    ];
    return events.map((data) => ({ event: data.type, data }));
  },
};
