import type { Ask, ChatRequest, Reply } from "../core/chat.js";
import { EpisodeEnded } from "../core/endings.js";

interface Asking<T> {
  role: "simulator" | "judge";
  asks: number;
  read(reply: Reply): { kind: "usable"; value: T } | { kind: "unusable"; problem: string };
  /** What a usable reply is, for the model. */
  reminder: string;
  onUnusable?(problem: string): unknown;
}

/**
 * Asks up to `asks` times, then leaves the episode unscored. No request depends on `asks`, so a journal
 * that was made with a smaller number still answers the first of them.
 */
export async function askUntilUsable<T>(ask: Ask, first: ChatRequest, asking: Asking<T>): Promise<T> {
  const { role, asks } = asking;
  let request = first;
  for (let asked = 1; ; asked++) {
    const answer = await ask(role, request);
    if (answer.kind === "overflow") {
      throw new EpisodeEnded(
        `${role}_fault`,
        `The conversation outgrew the ${role}'s context: ${answer.message}`,
      );
    }
    const reading = asking.read(answer);
    if (reading.kind === "usable") return reading.value;
    await asking.onUnusable?.(reading.problem);
    if (asked >= asks) {
      throw new EpisodeEnded(
        `${role}_fault`,
        `The ${role} gave no usable reply in ${asked === 1 ? "1 try" : `${asked} tries`}. The last was unusable because ${reading.problem}.`,
      );
    }
    const note = `This is try ${asked + 1}. Your last reply was not used, because ${reading.problem}. ${asking.reminder}`;
    request = withNote(first, note);
  }
}

/**
 * At temperature 0 only a different prompt gets a different reply. The note joins the system message,
 * because a simulator would take a new turn for the agent's words.
 */
function withNote(request: ChatRequest, note: string): ChatRequest {
  const [head, ...rest] = request.messages;
  return head?.role === "system"
    ? { ...request, messages: [{ role: "system", content: `${head.content}\n\n${note}` }, ...rest] }
    : { ...request, messages: [{ role: "system", content: note }, ...request.messages] };
}
