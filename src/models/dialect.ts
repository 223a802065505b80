import type { ChatMessage, ChatRequest } from "../core/chat.js";
import type { ModelSettings } from "../core/experiment.js";

/** Ways in which an endpoint has asked for requests to differ. They change what is sent, never what is digested. */
export interface Dialect {
  maxCompletionTokens?: true;
  noSeed?: true;
  /** Gemma's and Mistral's chat templates refuse a conversation that opens with the agent's greeting. */
  userFirst?: true;
  /** Gemini 3 refuses an earlier call that has no thought signature. */
  signedCalls?: true;
  /** DeepSeek and Kimi, when they think, refuse an earlier reply that has no `reasoning_content`. */
  blankReasoning?: true;
}

export const PLAIN: Dialect = {};

const WANTS_USER_FIRST = /roles must alternate|(start|begin) with an? \W?user|first message.{0,60}\buser\b/i;
/** What Google's documentation gives for a call whose own signature was not kept. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

/** The change that a refusal asks for; null when it asks for something that only a person may change. */
export function adapt(
  used: Dialect,
  { params }: Pick<ModelSettings, "params">,
  { messages, seed }: ChatRequest,
  refusal: string,
): Dialect | null {
  const asked: Record<keyof Dialect, boolean> = {
    maxCompletionTokens:
      "max_tokens" in params &&
      /max_completion_tokens/.test(refusal) &&
      !/too (large|high)|at most|at least/i.test(refusal),
    // Upstream's LiteLLM also drops a trial's seed where a provider takes none.
    noSeed: seed !== undefined && /\bseed\b/.test(refusal),
    userFirst: greetingIn(messages) >= 0 && WANTS_USER_FIRST.test(refusal),
    signedCalls: /thought_?signature/i.test(refusal),
    blankReasoning: /reasoning_content/.test(refusal),
  };
  const change = Object.entries(asked).find(([name, wanted]) => wanted && !(name in used));
  return change ? { [change[0]]: true } : null;
}

/** The messages as this dialect has them: the very same list when it changes none. */
export function messagesIn(dialect: Dialect, messages: readonly ChatMessage[]): readonly object[] {
  const { userFirst, signedCalls, blankReasoning } = dialect;
  if (!userFirst && !signedCalls && !blankReasoning) return messages;
  const greeting = userFirst ? greetingIn(messages) : -1;
  return messages.flatMap((message, index) => {
    if (index === greeting) return [];
    if (message.role !== "assistant") return message;
    const signed =
      signedCalls && message.tool_calls?.map((call) => ({ ...call, extra_content: NO_SIGNATURE }));
    // A space, since an empty text counts as missing.
    return {
      ...message,
      ...(signed && { tool_calls: signed }),
      ...(blankReasoning && { reasoning_content: " " }),
    };
  });
}

/** Where the model's own words come before the user's first; -1 if they do not. */
function greetingIn(messages: readonly ChatMessage[]): number {
  const first = messages.findIndex(({ role }) => role !== "system");
  return messages[first]?.role === "assistant" && messages[first + 1]?.role === "user" ? first : -1;
}
