import type { ChatMessage, ChatRequest } from "../../core/chat.js";
import { isObject, type JsonObject, parseVerbatim, stringifyJson } from "../../core/json.js";
import type { Dialect } from "../dialect.js";
import { ownTurn } from "./own-turn.js";

/** The API requires `max_tokens`. */
const DEFAULT_MAX_TOKENS = 16_000;
/** For the models that take a budget of thinking tokens and no effort. These are LiteLLM's figures. */
const BUDGETS: Record<string, number> = { low: 1024, medium: 2048, high: 4096, xhigh: 8192, max: 16_384 };

interface Turn {
  role: "user" | "assistant";
  content: JsonObject[];
}

export function writeMessages(params: JsonObject, request: ChatRequest, dialect: Dialect): string {
  const { cache_control = { type: "ephemeral" }, ...others } = params;
  const tools = request.tools?.map(({ function: { name, description, parameters } }) => ({
    name,
    description,
    input_schema: { type: "object", ...parameters },
  }));
  const system = request.messages.flatMap(({ role, content }) =>
    role === "system" ? textBlock(content) : [],
  );
  const messages = turnsOf(request.messages.filter(({ role }) => role !== "system"));

  // Four breakpoints are allowed. Candidates share the tools, and a candidate's episodes the system prompt.
  // The last turn is written for the next request. The one before it is where the last request wrote, which
  // the server would not find by itself from more than 20 blocks away. A lone turn is never sent again.
  const asked = messages.length > 1 || tools ? messages.filter(({ role }) => role === "user").slice(-2) : [];
  for (const blocks of [tools, system, ...asked.map(({ content }) => content)]) {
    if (cache_control) Object.assign(blocks?.at(-1) ?? {}, { cache_control });
  }
  return stringifyJson({ ...translated(others, dialect), tools, system: system[0] && system, messages });
}

function translated(params: JsonObject, dialect: Dialect): JsonObject {
  const { max_tokens, max_completion_tokens, reasoning_effort, stop, user, ...others } = params;
  const { tool_choice, parallel_tool_calls, response_format, output_config, ...rest } = others;
  const { thinking, effort } = thinkingFor(reasoning_effort, dialect);
  const sent = { thinking, ...rest };
  const budget = isObject(sent.thinking) ? Number(sent.thinking.budget_tokens ?? 0) : 0;
  const schema = schemaIn(response_format);
  const output = {
    ...(effort && { effort }),
    ...(schema && { format: { type: "json_schema", schema } }),
    ...(isObject(output_config) && output_config),
  };
  return {
    max_tokens: max_completion_tokens ?? max_tokens ?? DEFAULT_MAX_TOKENS + budget,
    stop_sequences: typeof stop === "string" ? [stop] : stop,
    metadata: user && { user_id: user },
    tool_choice: toolChoice(tool_choice, parallel_tool_calls),
    output_config: Object.keys(output).length > 0 ? output : undefined,
    ...sent,
  };
}

export function schemaIn(format: unknown): JsonObject | undefined {
  const schema = isObject(format) && isObject(format.json_schema) && format.json_schema.schema;
  return isObject(schema) ? schema : undefined;
}

function thinkingFor(
  asked: unknown,
  { thinkingBudget }: Dialect,
): { thinking?: JsonObject; effort?: string } {
  if (typeof asked !== "string") return {};
  if (asked === "none") return { thinking: { type: "disabled" } };
  const effort = asked === "minimal" ? "low" : asked;
  if (thinkingBudget) return { thinking: { type: "enabled", budget_tokens: BUDGETS[effort] } };
  return { thinking: { type: "adaptive" }, effort };
}

function toolChoice(choice: unknown, parallel: unknown): JsonObject | undefined {
  if (choice === undefined && parallel !== false) return undefined;
  const single = parallel === false && choice !== "none" && { disable_parallel_tool_use: true };
  if (!isObject(choice)) return { type: choice === "required" ? "any" : (choice ?? "auto"), ...single };
  return {
    ...(isObject(choice.function) ? { type: "tool", name: choice.function.name } : choice),
    ...single,
  };
}

/** Messages in a row from one side make one turn: the results of parallel calls have to come together. */
function turnsOf(messages: readonly ChatMessage[]): Turn[] {
  const ids = new Map<string, string>();
  const turns: Turn[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const blocks = blocksOf(message, ids);
    // The API refuses a blank text, and a turn with no block.
    const content = blocks.length > 0 ? blocks : textBlock("(no message)");
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else turns.push({ role, content });
  }
  return turns;
}

function blocksOf(message: ChatMessage, ids: Map<string, string>): JsonObject[] {
  if (message.role === "tool") {
    const tool_use_id = ids.get(message.tool_call_id) ?? message.tool_call_id;
    return [{ type: "tool_result", tool_use_id, content: message.content || undefined }];
  }
  if (message.role !== "assistant") return textBlock(message.content);
  const own = ownTurn(message, parseVerbatim, { type: "tool_use", id: "id" }, ids);
  if (own) return own.filter(({ type, text }) => type !== "text" || String(text).trim() !== "");
  const calls = (message.tool_calls ?? []).map(({ id, function: call }) => ({
    type: "tool_use",
    id,
    name: call.name,
    input: parseVerbatim(call.arguments) ?? {},
  }));
  return [...textBlock(message.content), ...calls];
}

function textBlock(text: string | null): JsonObject[] {
  return text?.trim() ? [{ type: "text", text }] : [];
}
