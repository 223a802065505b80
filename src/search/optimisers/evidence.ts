import { seenByTarget, type Turn } from "../../core/transcript.js";

export interface Example {
  transcript: Turn[];
  reward: number;
}

const GAP = " […] ";
const SHORTEST_RESULT = 200;

/** Cuts the middle out, since a conversation's request is at its start and its outcome at its end. */
function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor((limit - GAP.length) / 2);
  if (half < 1) return "";
  return `${text.slice(0, half)}${GAP}${text.slice(-half)}`.replace(/\p{Cs}/gu, "");
}

function linesOf(turn: Turn, resultLimit: number): string[] {
  if (turn.from === "tool") {
    return [`${turn.error ? "Tool error" : "Tool result"}: ${clip(turn.result, resultLimit)}`];
  }
  const said = turn.text ? [`${turn.from === "agent" ? "Agent" : "Customer"}: ${turn.text}`] : [];
  return [...said, ...turn.calls.map((call) => `Agent calls ${call.name}: ${call.arguments}`)];
}

/** Tool results give way first: they are most of the text, and say least about the agent's conduct. */
function conversation(transcript: readonly Turn[], limit: number): string {
  const turns = seenByTarget(transcript);
  for (let resultLimit = limit; ; resultLimit = Math.floor(resultLimit / 2)) {
    const text = turns.flatMap((turn) => linesOf(turn, resultLimit)).join("\n");
    if (text.length <= limit || resultLimit < 2 * SHORTEST_RESULT) return clip(text, limit);
  }
}

/** The conversations as the Target saw them, in at most `limit` characters. */
export function evidence(examples: readonly Example[], limit: number): string {
  let text = "";
  for (const [index, { transcript, reward }] of examples.entries()) {
    const opening = `${text && "\n\n"}<conversation reward="${reward}">\n`;
    const closing = "\n</conversation>";
    const share = Math.floor((limit - text.length) / (examples.length - index));
    const body = conversation(transcript, share - opening.length - closing.length);
    if (body) text += opening + body + closing;
  }
  return text;
}
