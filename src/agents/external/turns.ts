import type { Call } from "../../core/target.js";
import type { ToolResult, Turn } from "../../core/transcript.js";

export type Served = Pick<ToolResult, "result" | "error" | "write">;
export type ServedCall = Call & Served;

/** All that an agent did in answer to one message of the customer's. */
export interface AgentTurn {
  /** What had been said aloud when it began. */
  messages: { role: "user" | "assistant"; content: string }[];
  /** Its calls through `mcp_url`, in the order served. */
  served: ServedCall[];
  /** Null until the turn has ended. */
  text: string | null;
}

export function beginTurn(transcript: readonly Turn[]): AgentTurn {
  const messages = transcript.flatMap((turn): AgentTurn["messages"] =>
    turn.from === "tool" || turn.calls.length > 0 || turn.text === null
      ? []
      : [{ role: turn.from === "agent" ? "assistant" : "user", content: turn.text }],
  );
  return { messages, served: [], text: null };
}
