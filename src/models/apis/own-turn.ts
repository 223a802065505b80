import type { ChatMessage } from "../../core/chat.js";
import { isObject, type JsonObject } from "../../core/json.js";

/**
 * A turn as the model itself wrote it, since providers check that reasoning comes back with what followed it.
 * Null if none was kept, or its calls are not the message's. `ids` learns the model's own id for each call.
 */
export function ownTurn(
  { passBack, tool_calls = [] }: Extract<ChatMessage, { role: "assistant" }>,
  parse: (json: string) => unknown,
  call: { type: string; id: string },
  ids: Map<string, string>,
): JsonObject[] | null {
  const kept = passBack && parse(passBack);
  if (!Array.isArray(kept)) return null;
  const parts = kept.filter(isObject);
  const calls = parts.filter(({ type }) => type === call.type);
  if (calls.length !== tool_calls.length) return null;
  for (const [index, { id, function: ours }] of tool_calls.entries()) {
    // The name may be one that the model made up, and that the endpoint would refuse.
    const own: JsonObject = Object.assign(calls[index] ?? {}, { name: ours.name });
    ids.set(id, String(own[call.id]));
  }
  return parts;
}
