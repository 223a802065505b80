import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readReply } from "../../src/agents/builtin/protocol.js";
import { simulatorReply } from "../../src/episode/simulator.js";
import { findMarkedCalls, splitReasoning } from "../../src/models/markup.js";
import { HELLO, inTurn, rig } from "./rig.js";

const ARGUMENTS = '{"id": 1800000000000000001}';
const CALL = `{"name": "get_order", "arguments": ${ARGUMENTS}}`;
const TOOLS = [{ type: "function", function: { name: "get_order" } }];

const FAMILIES = [
  "<think>@</think>#",
  "@</think>#",
  "<seed:think>@</seed:think>#",
  "<mm:think>@</mm:think>#",
  "<ifm|think_fast>@</ifm|think_fast>#",
  "<think>\n@\n</think>\n<answer>\n#\n</answer>",
  "<thought>@</thought>#",
  "<|channel|>analysis<|message|>@<|end|><|start|>assistant<|channel|>final<|message|>#<|return|>",
  "<|start|>assistant<|channel|>analysis<|message|>@<|end|><|channel|>final<|message|>#",
  "@<|end|><|start|>assistant<|channel|>final<|message|>#",
  "analysis@assistantfinal#",
  "<|channel>thought\n@<channel|>#",
  "[THINK]@[/THINK]#",
  "◁think▷@◁/think▷#",
  "<|open|>think<|sep|>@<|close|>think<|sep|><|open|>response<|sep|>#<|close|>response<|sep|>",
  "<|START_THINKING|>@<|END_THINKING|><|START_RESPONSE|>#<|END_RESPONSE|>",
  "<|plamo:begin_think:plamo|>@<|plamo:end_think:plamo|>#",
  "<|message_model|><|content_thinking|>@<|end_message|><|message_model|><|content_text|>#<|end_message|>",
  " to=self<|message|>@<|eom|><|start|>assistant to=user<|message|>#<|eot|>",
  "<|channel|>analysis<|message|>@<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>#",
  "<think>@</think>#<|im_end|>",
  "Here is my thought process: @ Here is my response: #",
];
const written = (form: string, thought: string, said: string) =>
  form.replace("#", () => said).replace("@", () => thought);

describe("reasoning", () => {
  test.each(FAMILIES)("in %j is neither run nor shown", (form) => {
    const thought = `I could send\nTOOL: ${CALL}\nor ###STOP###`;
    const { text, thoughts } = splitReasoning(written(form, thought, "Shall I?"));
    expect([text, thoughts.join("").trim()]).toEqual(["Shall I?", thought]);
  });

  test.each([
    "<think>I end with `</think>`.\nSECRET</think>ok",
    "SECRET, I think. </think> ok",
    "SECRET in ``` blocks</think>ok",
    "SECRET: the <think> tag.\n</think>ok",
    "<think>SECRET</think><think>SECRET</think>ok",
    "ok <think>\nSECRET",
    "ok <think>Maybe\nSECRET</think>",
  ])("ends where it really does in %j", (content) => {
    expect(splitReasoning(content).text).toBe("ok");
  });

  test("is never shown, whatever it says and wherever it is cut off", () => {
    const opened = FAMILIES.filter((form) => !form.startsWith("@"));
    const property = fc.property(fc.constantFrom(...opened), fc.lorem(), fc.nat(), (form, words, cut) => {
      const content = written(form, `SECRET ${words} SECRET`, "Fine.");
      expect(splitReasoning(content.slice(0, cut % content.length)).text).not.toContain("SECRET");
    });
    fc.assert(property, { seed: 2, numRuns: 300 });
  });

  test("is read for every role, but under the first rules only in <think>", async () => {
    const script = inTurn({ content: "[THINK]###STOP###[/THINK]My id is 1." });
    const [now, first] = [await rig(script), await rig(script, {}, { rules: 1 })];
    for (const role of ["target", "simulator", "judge", "optimiser"]) {
      expect(await now.call(role)).toMatchObject({ text: "My id is 1.", reasoning: "###STOP###" });
    }
    expect(await first.call()).toMatchObject({ reasoning: null });
    const framed = await rig(inTurn({ content: "Say <think> Hm.</think>Hi<|end|>" }), {}, { rules: 1 });
    expect(await framed.call()).toMatchObject({ text: "Say Hi<|end|>", reasoning: "Hm." });
  });
});

test.each([
  "The <think> tag is not something that I use.",
  "Some models write <think> and </think> around their notes.",
  "It ends with </think>, as you say.",
  "Type `<think>` or `<tool_call>{}</tool_call>` there.",
  'The text "<|channel|>analysis<|message|>" was in your note.',
  "Wrap it as <think>like this</think> please.",
  "Your ticket mentions <tool_call> tags and [TOOL_CALLS] twice.",
  "You can write <function=get_order> in a note.",
  'Here it is:\n```json\n{"name": "Ann Lee", "order": 7}\n```',
  `To call it, write <tool_call>${CALL}</tool_call> in the chat.`,
  `Your screen showed "<tool_call>${CALL}</tool_call>".`,
  "It printed <tool_call><function=get_order></function></tool_call> and stopped.",
  `A request such as ${CALL} is for developers.`,
  `Send \`${CALL}\`.`,
  `You can write TOOL: ${CALL}`,
  "The log has <|channel|>analysis<|message|>Hello<|end|> at its top.",
  "You ordered the [THINK] Pad.\nIt ships today.",
  "The page only shows </think>",
  "Between <think> And </think> There was nothing.",
  "You pasted:\n```\n<think>\nhello\n</think>\n```\nIs that all?",
  '```json\n{"name": "Lamp", "input": "230 V"}\n```',
  `TOOL: {"name": "note", "arguments": {"lines": [\n    "a</think>B",\n    "<tool_call>{}"\n]}}`,
  "Refund(s) take 5 days.\n[Help](https://example.com)",
  `TOOL: {"name": "note", "arguments": {"text": "<think>a</think> <tool_call>{\\"name\\": 1}</tool_call>"}}`,
  `TOOL: {\n  "name": "note",\n  "arguments": {"text": "a.</think>B <|channel>thought"}\n}`,
])("marks that are only quoted stay text: %s", (content) => {
  expect(splitReasoning(content)).toEqual({ text: content, thoughts: [] });
  expect(findMarkedCalls(content, [])).toBeNull();
});

describe.each([
  ["text", undefined],
  ["native", TOOLS],
])("in the %s protocol, a call in the model's own form", (protocol, tools) => {
  async function reading(content: string) {
    const { call } = await rig(inTurn({ content }));
    return readReply(await call("target", { ...HELLO, tools }), protocol);
  }

  test.each([
    `<tool_call>${CALL}</tool_call>`,
    `Let me look. <tool_call>\n${CALL}\n</tool_call>`,
    `<tool_call>[${CALL}]</tool_call>`,
    `[TOOL_CALLS] [${CALL}]`,
    `<|python_tag|>{"name": "get_order", "parameters": ${ARGUMENTS}}`,
  ])("is run when it is plain JSON: %s", async (content) => {
    expect(await reading(content)).toEqual({
      kind: "calls",
      calls: [{ name: "get_order", arguments: ARGUMENTS }],
    });
  });

  test.each([
    `<tool_call>${CALL.slice(0, 30)}`,
    `<function=get_order>${ARGUMENTS}</function>`,
    "<tool_call>\n<function=get_order>\n<parameter=id>\n1\n</parameter>\n</function>\n</tool_call>",
    "<tool_call>get_order\n<arg_key>id</arg_key><arg_value>1</arg_value></tool_call>",
    '<minimax:tool_call><invoke name="get_order"></invoke></minimax:tool_call>',
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="get_order">',
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>get_order<｜tool▁sep｜>${ARGUMENTS}`,
    `<|tool_calls_section_begin|><|tool_call_begin|>functions.get_order:0<|tool_call_argument_begin|>${ARGUMENTS}`,
    "<|tool_call>call:get_order{id:1}<tool_call|>",
    `[TOOL_CALLS]get_order[ARGS]${ARGUMENTS}`,
    `<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.get_order <|constrain|>json<|message|>${ARGUMENTS}<|call|>`,
    `<|channel|>commentary to=get_order<|message|>${ARGUMENTS}`,
    `One moment.\n\`\`\`json\n${CALL}\n\`\`\``,
    '[get_order(id="1")]',
    'get_order(id="1")',
    '```tool_code\nprint(default_api.get_order(id="1"))\n```',
    `Let me look. ${CALL}`,
    `\`${CALL}\``,
    `<tools>${CALL}</tools>`,
    `{"id": "call_1", "type": "function", "function": ${CALL}}`,
    "{'name': 'get_order', 'arguments': {'id': 1}}",
    'Action: get_order\nAction Input: {"id": 1}',
    `<function=get_order${ARGUMENTS}</function>`,
    `<tool_call name="get_order">${ARGUMENTS}</tool_call>`,
    "get_order\n<arg_key>id</arg_key><arg_value>1</arg_value>\n</tool_call>",
    "<tool_call>\n<function=note>\n<parameter=text>a</think>B</parameter>\n</function>\n</tool_call>",
    ']<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name="get_order">',
    `<|action_start|><|plugin|>${CALL}<|action_end|>`,
    `<|START_ACTION|>[{"tool_name": "get_order", "parameters": ${ARGUMENTS}}]<|END_ACTION|>`,
    `<|tools_prefix|>[{"get_order": ${ARGUMENTS}}]<|tools_suffix|>`,
    '<|tool_call_start|>[get_order(id="1")]<|tool_call_end|>',
    "<start_function_call>call:get_order{id:1}<end_function_call>",
  ])("is otherwise corrected, and never shown: %s", async (content) => {
    expect(await reading(content)).toMatchObject({ kind: "unusable" });
  });
});

test("a simulator with no tools that writes a call is asked again", async () => {
  const { ask } = await rig(
    inTurn({ content: `<tool_call>${CALL}</tool_call>` }, { content: "My id is 1." }),
  );
  expect(await simulatorReply(ask, HELLO, 2)).toMatchObject({ text: "My id is 1.", calls: [] });
});
