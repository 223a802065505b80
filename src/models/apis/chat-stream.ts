import { isObject, type JsonObject } from "../../core/json.js";

/** The fields whose text comes in pieces. Any other field is given whole, and its last value counts. */
const IN_PIECES = new Set([
  "content",
  "refusal",
  "reasoning_content",
  "reasoning",
  "arguments",
  "text",
  "summary",
  "thinking",
]);

/** The completion that these chunks make up; null unless the stream came to its end. */
export function assembleChat(chunks: readonly JsonObject[], sawDone: boolean): unknown {
  const whole: JsonObject = {};
  for (const chunk of chunks) merge(whole, chunk);
  const [choice] = Array.isArray(whole.choices) ? whole.choices : [];
  if (!isObject(choice) || !choice.finish_reason || !(sawDone || chunks.at(-1)?.usage)) return null;
  const { delta, ...rest } = choice;
  const message = { role: "assistant", content: null, ...(isObject(delta) && delta) };
  return { ...whole, object: "chat.completion", choices: [{ ...rest, message }] };
}

function merge(whole: JsonObject, delta: JsonObject): void {
  for (const [key, value] of Object.entries(delta)) {
    const known = Object.hasOwn(whole, key) ? whole[key] : undefined;
    if (value === null || key === "__proto__") continue;
    // Mistral streams content as a list of parts while it thinks, and as plain text before and after.
    if (key === "content" && (Array.isArray(known) || Array.isArray(value))) {
      whole.content = mergeList(partsOf(known), partsOf(value));
    } else if (Array.isArray(value)) whole[key] = mergeList(Array.isArray(known) ? known : [], value);
    else if (isObject(value) && isObject(known)) merge(known, value);
    else if (IN_PIECES.has(key) && typeof known === "string" && typeof value === "string") {
      whole[key] = known + value;
    } else if (value !== "" || known === undefined) whole[key] = value;
  }
}

function partsOf(content: unknown): unknown[] {
  if (Array.isArray(content)) return content;
  return content ? [{ type: "text", text: content }] : [];
}

/** A piece continues the last item with its index, unless it names another id or type: Gemini's indexes are all 0. */
function mergeList(items: unknown[], pieces: readonly unknown[]): unknown[] {
  for (const piece of pieces) {
    const item = isObject(piece) && items.findLast((each) => isObject(each) && each.index === piece.index);
    const continues =
      isObject(item) &&
      isObject(piece) &&
      ["id", "type"].every((key) => !piece[key] || !item[key] || piece[key] === item[key]);
    if (continues) merge(item, piece);
    else items.push(piece);
  }
  return items;
}
