import type { ToolCall } from "../../core/chat.js";
import type { Message, ToolResult, Turn } from "../../core/transcript.js";
import type { Medium } from "./document.js";
import { indented } from "./json-layout.js";
import { type Html, html, type Part, whole } from "./markup.js";

const LONGEST_IN_FILE = 20_000;
const PREVIEW = 90;

/** A file cuts a very long text short, so that one episode cannot take the room of all the others. */
export function fitted(text: string, medium: Medium, layOut = (kept: string): string => kept): Part {
  if (medium === "served" || text.length <= LONGEST_IN_FILE) return layOut(text);
  const rest = whole(text.length - LONGEST_IN_FILE);
  return html`${text.slice(0, LONGEST_IN_FILE)}<span class="left-out"> This file leaves out ${rest} more characters, which <code>pawl ui</code> shows.</span>`;
}

function resultOf({ result }: ToolResult, medium: Medium): Html {
  if (result.length <= PREVIEW) return html`<div class="text result">${result}</div>`;
  return html`<details class="result"><summary>${result.slice(0, PREVIEW)}</summary><div class="text">${fitted(result, medium, indented)}</div></details>`;
}

function toolUse(call: Omit<ToolCall, "id">, result: ToolResult | undefined, medium: Medium): Html {
  return html`<div class="tool${result?.write && " write"}"><b>${call.name}</b> ${result?.write && html`<span class="tag write">write</span>`} ${result?.error && html`<span class="tag fail">error</span>`}<div class="text arguments">${fitted(call.arguments, medium)}</div>${result && resultOf(result, medium)}</div>`;
}

/** Each call is shown with its result. Ids can repeat, so a result is looked for only up to the next message. */
export function conversation(transcript: readonly Turn[], medium: Medium): Html {
  const exchanges: { message: Message; results: ToolResult[] }[] = [];
  for (const turn of transcript) {
    if (turn.from !== "tool") exchanges.push({ message: turn, results: [] });
    else if (exchanges.length > 0) exchanges.at(-1)?.results.push(turn);
    else exchanges.push({ message: { from: turn.caller, text: null, calls: [] }, results: [turn] });
  }
  const items = exchanges.map(({ message: { from, text, calls }, results }) => {
    const answered = calls.map((call) => {
      const at = results.findIndex(({ callId }) => callId === call.id);
      return toolUse(call, at < 0 ? undefined : results.splice(at, 1)[0], medium);
    });
    const others = results.map((result) => toolUse({ name: result.name, arguments: "" }, result, medium));
    return html`<li class="${from}"><span class="speaker">${from}</span><div>${text && html`<div class="text said">${fitted(text, medium)}</div>`}${answered}${others}</div></li>`;
  });
  return html`<ol class="conversation">${items}</ol>`;
}
