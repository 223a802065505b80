import type { ChatRequest } from "../../core/chat.js";

/**
 * The demos' replies to `playbook` and `gepa`, told apart by what each request shows. `advice` is what the model
 * draws from the request's conversations, the most useful first. Null for a request of OPRO's.
 */
export function scriptedAdvice(
  { messages }: ChatRequest,
  advice: (prompt: string) => string[],
): string | null {
  const prompt = messages.at(-1)?.content ?? "";
  const current = /<current>\n(.*)\n<\/current>/s.exec(prompt)?.[1];
  if (current !== undefined) {
    const added = advice(prompt).filter((line) => !current.includes(line));
    return `<INS>${[current, ...added.slice(0, 2)].join("\n")}</INS>`;
  }
  if (prompt.includes('{"edits": [')) {
    const rules = [...prompt.matchAll(/^\[r\d+\] (.*)$/gm)].map(([, text]) => text);
    const added = advice(prompt).filter((line) => !rules.includes(line));
    return JSON.stringify({ edits: added.map((text) => ({ op: "add", text })) });
  }
  return prompt.includes("<INS>") ? null : `The agent was never told this: ${advice(prompt).join(" ")}`;
}
