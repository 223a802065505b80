import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SeenTurn } from "../../src/agents/builtin/read-back.js";
import type { ScriptedReply } from "../../src/cli/demo/endpoint.js";
import { nextMove } from "../../src/cli/demo/refund-desk-target.js";
import type { ChatMessage } from "../../src/core/chat.js";
import { refundDesk } from "../desk/rig.js";

/** Two train tasks and a test task. The scripted model passes the first as it is, and the others with a lesson. */
export async function smallDesk(): Promise<string> {
  const desk = await refundDesk();
  const kept = ["damaged-item.yaml", "already-refunded.yaml", "misremembered-order.yaml"];
  for (const file of readdirSync(join(desk, "tasks")).filter((name) => !kept.includes(name)))
    rmSync(join(desk, "tasks", file));
  return desk;
}

/** The Vercel AI SDK gives a model the whole of an MCP result as JSON, and the others its text. */
function resultIn(content: string): string {
  const [first] = /^(\[\{"type"|\{"type"|\{"content")/.test(content) ? [JSON.parse(content)].flat() : [];
  return first?.text ?? first?.content[0].text ?? content;
}

export function deskTarget(messages: ChatMessage[]): ScriptedReply {
  const turns = messages.flatMap(({ role, content }): SeenTurn[] => {
    if (role === "user") return [{ from: "customer", text: content }];
    return role === "tool" ? [{ from: "tool", result: resultIn(content) }] : [];
  });
  const move = nextMove(messages[0]?.content ?? "", turns);
  return typeof move === "string"
    ? { content: move }
    : { toolCalls: [{ name: move.tool, arguments: move.arguments }] };
}
