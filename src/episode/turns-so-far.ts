import type { ToolRequest } from "../core/benchmark.js";
import type { Answer } from "../core/chat.js";
import type { Move } from "../core/target.js";
import type { Message, Turn } from "../core/transcript.js";
import type { JournalRecord, Step } from "../store/journals.js";
import { FIRST_UNORDERED } from "./journal.js";

function messageOf({ kind, reply }: Step): Message | null {
  if (kind === "agent") {
    const move: Move = JSON.parse(reply);
    if ("call" in move) return { from: "agent", text: null, calls: [{ id: "", ...move.call }] };
    return "text" in move ? { from: "agent", text: move.text, calls: [] } : null;
  }
  const answer: Answer = JSON.parse(reply);
  if (answer.kind !== "reply" || (kind !== "target" && kind !== "simulator")) return null;
  return { from: kind === "target" ? "agent" : "customer", text: answer.text, calls: answer.calls };
}

/**
 * The conversation of an episode that did not finish, from its latest journal: the models' own replies and the
 * tools' results. Only a write's request is stored, so the other results have no tool's name.
 */
export function turnsSoFar({ steps, sends }: JournalRecord): Turn[] {
  const restart = steps.at(-1)?.restart;
  const turns: Turn[] = [];
  let last: Message | null = null;
  for (const step of steps.filter((each) => each.restart === restart && each.number < FIRST_UNORDERED)) {
    if (step.kind !== "sandbox" && step.kind !== "read" && step.kind !== "write") {
      last = messageOf(step);
      if (last) turns.push(last);
      continue;
    }
    // What no model asked for is the world's set-up or its scoring.
    if (!last) continue;
    const send = sends.find((each) => each.restart === restart && each.step === step.number);
    const { name }: Pick<ToolRequest, "name"> = send ? JSON.parse(send.request) : { name: "tool result" };
    const callId = last.calls.find((call) => call.name === name)?.id ?? "";
    const result: string = JSON.parse(step.reply);
    turns.push({
      from: "tool",
      caller: last.from,
      callId,
      name,
      result,
      error: false,
      write: step.kind === "write",
    });
  }
  return turns;
}
