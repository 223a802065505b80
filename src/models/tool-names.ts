import type { ChatRequest } from "../core/chat.js";
import { digest } from "../core/digest.js";

/** What OpenAI allows, and the other providers too. MCP also allows dots, and 128 characters. */
const SAFE = /^[\w-]{1,64}$/;

/**
 * Gives a name that every endpoint takes to each tool, and to each earlier call, whose name the model may have
 * made up. `realName` maps a reply's calls back. A request with nothing to rename is returned as it is.
 */
export function withSafeNames(request: ChatRequest): {
  request: ChatRequest;
  realName(sent: string): string;
} {
  const { tools = [], messages } = request;
  const calls = messages.flatMap((message) => (message.role === "assistant" && message.tool_calls) || []);
  const names = new Set([...tools, ...calls].map((each) => each.function.name));
  const unsafe = [...names].filter((name) => !SAFE.test(name));
  if (unsafe.length === 0) return { request, realName: (sent) => sent };

  // Tools come first and keep their names throughout a conversation, whatever the model makes up later.
  const taken = new Set(tools.map((tool) => tool.function.name));
  const safe = new Map<string, string>();
  for (const name of unsafe) {
    const plain = name.replace(/[^\w-]/g, "_");
    const sent =
      SAFE.test(plain) && !taken.has(plain) ? plain : `${plain.slice(0, 55)}_${digest(name).slice(-8)}`;
    taken.add(sent);
    safe.set(name, sent);
  }
  const renamed = <T extends { function: { name: string } }>(each: T): T => ({
    ...each,
    function: { ...each.function, name: safe.get(each.function.name) ?? each.function.name },
  });
  return {
    request: {
      ...request,
      tools: request.tools?.map(renamed),
      messages: messages.map((message) =>
        message.role === "assistant" && message.tool_calls
          ? { ...message, tool_calls: message.tool_calls.map(renamed) }
          : message,
      ),
    },
    realName: (sent) => unsafe.find((name) => safe.get(name) === sent) ?? sent,
  };
}
