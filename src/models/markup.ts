// Reasoning and tool calls in a model family's own marks, which reach the content when a server does not parse
// them. The families are those of vLLM's reasoning and tool parsers, in version 0.35.
import type { ToolCall } from "../core/chat.js";
import { endOfValue, isObject, objectTextAt, parseJson } from "../core/json.js";

export interface ReasoningMarks {
  open: RegExp;
  close: RegExp;
  /** The closing mark ends other blocks too, so alone it is no sign of reasoning. */
  sharedClose?: true;
}

export const THINK_TAGS: readonly ReasoningMarks[] = [
  { open: /<think(?:ing)?>/, close: /<\/think(?:ing)?>/ },
];

// biome-ignore format: a table reads best with one row to a line
export const ALL_REASONING: readonly ReasoningMarks[] = [
  // DeepSeek, Qwen, GLM and most others; with a prefix or suffix, Seed, MiniMax, K2 and Hunyuan.
  { open: /<(?:\w+[:|])?think(?:ing|_fast(?:er)?|:\w+)?>/, close: /<\/(?:\w+[:|])?think(?:ing|_fast(?:er)?|:\w+)?>/ },
  { open: /<(?:thought|reasoning|scratch_pad)>/, close: /<\/(?:thought|reasoning|scratch_pad)>/ }, // Gemini, Bedrock, Hermes
  { open: /<\|channel\|>analysis<\|message\|>/, close: /<\|end\|>|(?=<\|(?:start|channel)\|>)/, sharedClose: true }, // gpt-oss
  { open: /^analysis(?=[A-Z])/, close: /assistantfinal|(?=assistantcommentary)|<\|channel\|>final<\|message\|>/ }, // gpt-oss, less some marks
  { open: /<\|channel>(?:thought)?/, close: /<channel\|>/ }, // Gemma
  { open: /\[THINK\]/, close: /\[\/THINK\]/ }, // Mistral
  { open: /◁think▷|<\|open\|>think<\|sep\|>/, close: /◁\/think▷|<\|close\|>think<\|sep\|>/ }, // Kimi
  { open: /<\|START_THINKING\|>/, close: /<\|END_THINKING\|>/ }, // Command
  { open: /<\|plamo:begin_think:plamo\|>/, close: /<\|plamo:end_think:plamo\|>/ }, // PLaMo
  { open: /<\|content_thinking\|>/, close: /<\|end_message\|>/, sharedClose: true }, // Inkling
  { open: /to=self<\|message\|>/, close: /<\|eom\|>/, sharedClose: true }, // Muse
  { open: /^Here(?: is|'s) my thought process:/, close: /Here(?: is|'s) my response:/, sharedClose: true }, // Granite
];

/** What these families put around the words that are meant to be read. */
const FRAMING = either([
  /<\|start\|>assistant(?:<\|message\|>)?|(?:<\|channel\|>(?:final|commentary)|to=user)<\|message\|>|<\|(?:end|return|eo[mt])\|>/,
  /<\|(?:START|END)_(?:RESPONSE|TEXT)\|>|<\|(?:open|close)\|>(?:response|message)<\|sep\|>/,
  /<\|(?:message_model|content_text|end_message)\|>|<turn\|>/,
]);
/** Hunyuan and ERNIE wrap what follows their reasoning. */
const ANSWER = /^<(answer|response)>([\s\S]*)<\/\1>$/;

const CALL_MARKS = either([
  // Hermes, Qwen, GLM, Granite, OLMo, Claude; with a prefix or suffix, MiniMax, Seed, LongCat, DeepSeek and more.
  /<(?:\w+[:|_]|｜DSML｜ ?)?(?:tool_?calls?|function_?calls?|calls|TOOLCALL)(?::\w+)?>/,
  /<function[= ][^<>\n]{1,200}>|<(?:\w+:|｜DSML｜ ?)?invoke name=[^<>\n]{1,200}>/, // Llama, Qwen-Coder, MiniCPM, Muse
  /<[|｜]tools?[_▁](?:calls?|prefix)[\w▁]*[|｜]?>/, // DeepSeek, Kimi, Step, Gemma, LFM, Apertus
  /<\|(?:python_tag|python_start|action_start|START_ACTION|function_call|content_invoke_tool\w*|plamo:begin_tool_\w+:plamo)\|>/,
  /<\|open\|>tools<\|sep\|>|<start_function_call>|\[TOOL_CALLS\]|functools(?=\[)|function call<\|role_sep\|>/,
  /(?:<\|channel\|>\w+|assistant\w*) to=(?=functions\.)|to=(?!user\b)[\w.-]+(?=\s*<\|(?:channel|message|constrain)\|>)/, // gpt-oss
]);
/** After a real mark comes JSON, another mark, or a name with its arguments; after a quoted one, more prose. */
const CALL_FOLLOWS = /^\s*(?:$|[{[<`]|[\w.:-]+(?:\s*[{([<\n]|$)|functions\.)/;

/** Text in which a mark is only quoted: a proposed instruction, inline code, and a string in JSON. */
const QUOTED = either([
  /<INS>(?:(?!<INS>)[\s\S])*?<\/INS>/,
  /(?<!`)`[^`\n]{1,200}`(?!`)/,
  /(?<=[[,:] ?)"[^"\\\n]*(?:\\.[^"\\\n]*)*"(?=\s*[,}\]])/,
]);

function either(patterns: readonly RegExp[]): string {
  return patterns.map(({ source }) => source).join("|");
}

/** "It ends with </think>, and…": the mark stands as a word in a sentence, or in quotes. */
function isInProse(content: string, start: number, end: number): boolean {
  const [before, after] = [content.slice(Math.max(start - 2, 0), start), content.slice(end, end + 2)];
  return (
    (/\S $|\($/.test(before) && /^( [a-z(]|[.,;)?!])/.test(after)) ||
    (/["'“‘]$/.test(before) && /^["'”’]/.test(after))
  );
}

/**
 * Splits a model's content into what it said and what it thought. Some chat templates open the reasoning
 * themselves, so that the content only closes it; and a reply that was cut off never closes it.
 */
export function splitReasoning(
  content: string,
  families = ALL_REASONING,
): { text: string; thoughts: string[] } {
  const opens = families.map(({ open }) => `(${open.source})`).join("|");
  const closes = either(families.filter(({ sharedClose }) => !sharedClose).map(({ close }) => close));
  const marks = new RegExp(
    `${opens}|(?<close>${closes})|(?<call>${CALL_MARKS})|(?<frame>${FRAMING})|${QUOTED}`,
    "g",
  );
  const thoughts: string[] = [];
  let text = "";
  let from = 0;
  for (let mark = marks.exec(content); mark; mark = marks.exec(content)) {
    const { 0: found, index: start, groups } = mark;
    if (found === "") marks.lastIndex++;
    const family = families.find((_, index) => mark[index + 1] !== undefined);
    if (!(family || groups?.close || groups?.frame)) continue;
    if (isInProse(content, start, marks.lastIndex)) continue;
    const before = content.slice(from, start);
    if (family) {
      const rest = content.slice(marks.lastIndex);
      const close = family.close.exec(rest);
      const thought = rest.slice(0, close?.index);
      // Within a sentence, a pair of tags around a few words is an example of them.
      const inSentence = /[\w,] $/.test(before.slice(-2)) && /^<\w+>$/.test(found);
      marks.lastIndex += thought.length + (close?.[0].length ?? 0);
      if (inSentence && !thought.includes("\n")) continue;
      thoughts.push(thought);
    }
    // After a block of reasoning, a second closing mark is a stray one.
    if (groups?.close && thoughts.length === 0) {
      thoughts.push(text + before);
      text = "";
    } else text += before;
    from = marks.lastIndex;
  }
  if (from === 0) return { text: content, thoughts };
  return { text: (text + content.slice(from)).trim().replace(ANSWER, "$2").trim(), thoughts };
}

export interface MarkedCalls {
  /** The text before the first call. */
  text: string;
  /** Null unless each call is plain JSON with a name and arguments. Other forms lose the types of their values. */
  calls: Omit<ToolCall, "id">[] | null;
}

/** The calls that a model wrote into its text in its own form; null if there are none. */
export function findMarkedCalls(text: string, toolNames: readonly string[]): MarkedCalls | null {
  const marks = [...text.matchAll(new RegExp(`(${CALL_MARKS})|${QUOTED}`, "g"))].filter(
    ({ 0: found, 1: mark, index }) => {
      const end = index + found.length;
      return mark && !isInProse(text, index, end) && CALL_FOLLOWS.test(text.slice(end, end + 200));
    },
  );
  const [first] = marks;
  if (!first) return unmarkedCall(text, toolNames);
  const calls: Omit<ToolCall, "id">[] = [];
  for (const { 0: found, index } of marks) {
    const read = callsAt(text, index + found.length);
    if (!read) return { text: text.slice(0, first.index).trim(), calls: null };
    calls.push(...read);
  }
  return { text: text.slice(0, first.index).trim(), calls };
}

/** JSON that starts a line or a code fence and has the shape of a call, as Llama and xLAM write one. */
const BARE_JSON =
  /^(?:```\w*[ \t]*)?[ \t]*(?:\[\s*)?\{\s*"(?:name|tool|tool_name|tool_calls?|function|function_call|type|arguments|parameters)"\s*:/m;
const HAS_ARGUMENTS = /"(?:arguments|parameters|args|input)"\s*:/;
/** `[get_order(id="1")]`, as Llama 4 writes one; without the brackets, only the name of a tool counts. */
const PYTHONIC = /^(?:```\w*\s*)?(\[)?([\w.-]+)\((?:\w+\s*=|\)|\{)/m;

/** With no mark it may be an example, so it is never run. */
function unmarkedCall(text: string, toolNames: readonly string[]): MarkedCalls | null {
  // Pawl's own text protocol has its own reader, but is no way to call the tools that a request lists.
  if (/^[ \t]*(?:```\w* ?|`|\*\*)?TOOL:/m.test(text))
    return toolNames.length > 0 ? { text, calls: null } : null;
  const json = BARE_JSON.exec(text);
  const python = PYTHONIC.exec(text);
  const isJsonCall = json && HAS_ARGUMENTS.test(text.slice(json.index));
  const isPythonCall = python && (python[1] || toolNames.includes(python[2] ?? ""));
  return isJsonCall || isPythonCall ? { text, calls: null } : null;
}

/** The call, or the list of calls, whose JSON starts here. */
function callsAt(text: string, start: number): Omit<ToolCall, "id">[] | null {
  const json = text.slice(start, endOfValue(text, start) ?? start).trim();
  const value = parseJson(json);
  const calls: Omit<ToolCall, "id">[] = [];
  let at = 0;
  for (const call of Array.isArray(value) ? value : [value]) {
    if (!isObject(call) || typeof call.name !== "string") return null;
    const opens = json.indexOf("{", at);
    at = endOfValue(json, opens) ?? json.length;
    const own = json.slice(opens, at);
    const given = objectTextAt(own, "arguments") ?? objectTextAt(own, "parameters");
    if (given === null) return null;
    calls.push({ name: call.name, arguments: given });
  }
  return calls.length > 0 ? calls : null;
}
