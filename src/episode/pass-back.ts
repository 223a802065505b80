import type { Ask, ChatMessage, ChatRequest } from "../core/chat.js";
import type { Role } from "../core/experiment.js";

interface Memory {
  /** How many messages the role's first request had. It wrote none of those. */
  given: number;
  latest: string | undefined;
  /** By its place in the conversation: a turn as it was shown, and the reasoning that led to it. */
  turns: Map<number, { shown: string; passBack: string | undefined }>;
}

/**
 * Gives each role its own reasoning back, with the turn that it led to. A transcript holds no reasoning, so none
 * can reach another role. `ask` answers from the journal, so a later attempt remembers the same.
 */
export function withOwnReasoning(ask: Ask): Ask {
  const memories = new Map<Role, Memory>();
  return async (role, request) => {
    const memory = memories.get(role) ?? {
      given: request.messages.length,
      latest: undefined,
      turns: new Map(),
    };
    memories.set(role, memory);
    const answer = await ask(role, restored(memory, request));
    // Providers refuse reasoning that nothing follows.
    const saidSomething = answer.kind === "reply" && (answer.text.trim() !== "" || answer.calls.length > 0);
    memory.latest = saidSomething ? answer.passBack : undefined;
    return answer;
  };
}

function restored({ given, latest, turns }: Memory, request: ChatRequest): ChatRequest {
  if (latest === undefined && turns.size === 0) return request;
  // If the model's last turn is new, it is the reply that the model gave last.
  const last = request.messages.findLastIndex(({ role }) => role === "assistant");
  const shown = JSON.stringify(request.messages[last]);
  if (last >= given && turns.get(last)?.shown !== shown) turns.set(last, { shown, passBack: latest });
  const messages = request.messages.map((message, index): ChatMessage => {
    const turn = turns.get(index);
    const isOwn = message.role === "assistant" && turn?.passBack && turn.shown === JSON.stringify(message);
    return isOwn ? { ...message, passBack: turn.passBack } : message;
  });
  return { ...request, messages };
}
