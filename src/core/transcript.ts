import type { ToolCall } from "./chat.js";

export type Speaker = "agent" | "customer";

export interface Message {
  from: Speaker;
  text: string | null;
  calls: ToolCall[];
}

export interface ToolResult {
  from: "tool";
  caller: Speaker;
  callId: string;
  name: string;
  result: string;
  error: boolean;
  write: boolean;
  /** The agent made this call itself, and Pawl knows of it only from the model traffic. */
  direct?: true;
}

export type Turn = Message | ToolResult;

/** The conversation as the Target saw it: without the customer's own tool calls and their results. */
export function seenByTarget(transcript: readonly Turn[]): Turn[] {
  return transcript.filter((turn) =>
    turn.from === "tool" ? turn.caller === "agent" : turn.from === "agent" || turn.calls.length === 0,
  );
}
