import { z } from "zod";
import { type Reply, SCRIPTED_FINGERPRINT, type Tokens } from "../core/chat.js";
import { splitReasoning } from "./reasoning.js";

const text = z.string().nullish().catch(null);
const count = z.int().nonnegative();
const Part = z.object({ type: text, text, thinking: z.unknown().optional() });

const Choice = z.object({
  finish_reason: text,
  error: z.null().optional(),
  message: z.object({
    content: z.union([z.string(), z.array(z.union([z.string(), Part]))]).nullish(),
    refusal: text,
    reasoning_content: text,
    reasoning: text,
    tool_calls: z
      .array(z.object({ id: text, function: z.object({ name: text, arguments: z.unknown().optional() }) }))
      .nullish(),
  }),
});

const Usage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count.nullish().catch(null),
  prompt_tokens_details: z.object({ cached_tokens: count.nullish() }).nullish().catch(null),
  prompt_cache_hit_tokens: count.nullish().catch(null),
});

const Completion = z.object({
  error: z.null().optional(),
  choices: z.tuple([Choice], z.unknown()),
  usage: Usage.nullish().catch(null),
  system_fingerprint: text,
});

/** The server gave up part-way, as OpenRouter, vLLM and DeepSeek say it. That is not the model's reply. */
const BROKEN_OFF = new Set(["error", "abort", "insufficient_system_resource"]);

/** The reply in a body that came with status 200; null when it holds none. */
export function readCompletion(
  body: unknown,
  scrub: (text: string) => string,
): Omit<Reply, "costUsd"> | null {
  const { data } = Completion.safeParse(body);
  if (!data || BROKEN_OFF.has(data.choices[0].finish_reason ?? "")) return null;
  const { message, finish_reason } = data.choices[0];
  const parts = Array.isArray(message.content) ? message.content : [message.content ?? message.refusal ?? ""];
  const said = splitReasoning(scrub(parts.map(textOf).join("")));
  const thoughts = [
    message.reasoning_content || message.reasoning,
    ...parts.map(thoughtOf),
    ...said.thoughts,
  ];
  return {
    kind: "reply",
    text: said.text,
    reasoning: scrub(thoughts.flatMap((thought) => thought?.trim() || []).join("\n\n")) || null,
    calls: (message.tool_calls ?? []).map(({ id, function: call }) => ({
      id: scrub(id ?? ""),
      name: scrub(call.name ?? ""),
      arguments: scrub(printed(call.arguments)),
    })),
    finishReason: finish_reason ? scrub(finish_reason) : null,
    tokens: data.usage ? tokensOf(data.usage) : null,
    scripted: data.system_fingerprint === SCRIPTED_FINGERPRINT,
  };
}

function textOf(part: string | z.infer<typeof Part>): string {
  if (typeof part === "string") return part;
  return isThought(part) ? "" : (part.text ?? "");
}

function thoughtOf(part: string | z.infer<typeof Part>): string {
  return typeof part !== "string" && isThought(part) ? printed(part.thinking ?? part.text) : "";
}

function isThought(part: z.infer<typeof Part>): boolean {
  return /thinking|reasoning/.test(part.type ?? "");
}

function printed(value: unknown): string {
  return typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
}

function tokensOf(usage: z.infer<typeof Usage>): Tokens | null {
  const prompt = usage.prompt_tokens;
  // Gemini bills thinking as output, but counts it only in the total.
  const completion = Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - prompt);
  // No call is free of tokens: zeros are what some proxies send when they do not count.
  if (prompt + completion === 0) return null;
  const cached = usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0;
  return { prompt, completion, cached: Math.min(cached, prompt) };
}
