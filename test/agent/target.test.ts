import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { targetRequest } from "../../src/agents/builtin/prompt.js";
import { directive, readText, type ToolProtocol } from "../../src/agents/builtin/protocol.js";
import { readTargetRequest } from "../../src/agents/builtin/read-back.js";
import { targetReply } from "../../src/agents/builtin/target.js";
import { type RawReply, respond, type ScriptedReply } from "../../src/cli/demo/endpoint.js";
import type { Scene } from "../../src/core/benchmark.js";
import type { Turn } from "../../src/core/transcript.js";
import { inTurn, rig } from "../models/rig.js";

const ARGUMENTS = '{"user_id": "a_1"}';
const CALL = `{"name": "get_user_details", "arguments": ${ARGUMENTS}}`;
const CALLED = { from: "agent", text: null, calls: [{ name: "get_user_details", arguments: ARGUMENTS }] };
const SCENE: Scene = {
  policy: "Refund within 30 days.",
  tools: [{ type: "function", function: { name: "get_user_details", parameters: { type: "object" } } }],
  transcript: [
    { from: "agent", text: "Hi!", calls: [] },
    { from: "customer", text: "I am a_1.", calls: [] },
  ],
  seed: 7,
};

async function target(toolProtocol: ToolProtocol, ...replies: (ScriptedReply | RawReply)[]) {
  const { ask, received } = await rig(inTurn(...replies));
  const reply = (scene = SCENE) =>
    targetReply(ask, { instruction: "Be kind.", toolProtocol, maxTurns: 3 }, scene);
  return { reply, received };
}

describe("the text protocol", () => {
  test.each([
    `TOOL: ${CALL}`,
    `TOOL: {\n  "name": "get_user_details",\n  "arguments": ${ARGUMENTS}\n}`,
    `TOOL:\n\`\`\`json\n${CALL}\n\`\`\``,
    `\`\`\`\nTOOL: ${CALL}\n\`\`\``,
    `\`TOOL: ${CALL}\``,
    `**TOOL:** ${CALL}`,
    `Let me look.\nTOOL: ${CALL}`,
    `Let me look.\r\n  TOOL:${CALL}\r\nOne moment.`,
    `TOOL: {"arguments": ${ARGUMENTS}, "note": "arguments", "x": {}, "name": "get_user_details"}`,
  ])("%j is that call, and the customer sees none of it", async (content) => {
    const { reply, received } = await target("text", { content });
    expect(await reply()).toMatchObject(CALLED);
    expect(received).toHaveLength(1);
  });

  test("TOOL: within a line is plain text", async () => {
    const { reply } = await target("text", { content: "You can write TOOL: in a note." });
    expect(await reply()).toEqual({ from: "agent", text: "You can write TOOL: in a note.", calls: [] });
  });

  test("a directive inside reasoning is neither run nor shown", async () => {
    const { reply } = await target("text", { content: `<think>Perhaps\nTOOL: ${CALL}\n</think>Done.` });
    expect(await reply()).toEqual({ from: "agent", text: "Done.", calls: [] });
  });

  test("a tool that does not exist is passed on", async () => {
    const { reply } = await target("text", { content: 'TOOL: {"name": "fly", "arguments": {"gb": 2.0}}' });
    expect((await reply()).calls).toMatchObject([{ name: "fly", arguments: '{"gb": 2.0}' }]);
  });

  describe.each<[ScriptedReply, string]>([
    [{ content: `TOOL: ${CALL}\nTOOL: ${CALL}` }, "more than one"],
    [{ content: `TOOL: ${CALL} TOOL: ${CALL}` }, "one valid JSON object"],
    [{ content: "TOOL: {'name': 'get_user_details'}" }, "one valid JSON object"],
    [{ content: 'TOOL: get_user_details("a_1")' }, "one valid JSON object"],
    [{ content: 'TOOL: {"name": "f", "arguments": "{}"}' }, "not a JSON object"],
    [{ content: 'TOOL: {"name": "f", "arguments": [{}]}' }, "not a JSON object"],
    [{ content: 'TOOL: {"name": "f", "parameters": {"a": 1}}' }, "not a JSON object"],
    [{ content: 'TOOL: {"arguments": {}}' }, '"name"'],
    [{ content: CALL }, "did not start with TOOL:"],
    [{ content: "" }, "empty"],
    [{ content: " \n" }, "empty"],
    [{ content: null }, "empty"],
    [{ content: `TOOL: ${CALL.slice(0, -5)}`, finishReason: "length" }, "max_tokens"],
    [{ content: "<think>Hm", finishReason: "length" }, "max_tokens"],
  ])("%j", (unusable, problem) => {
    test("is corrected, and asked for again", async () => {
      const { reply, received } = await target("text", unusable, { content: `TOOL: ${CALL}` });
      expect(await reply()).toMatchObject(CALLED);
      expect(received[1]?.body.messages.slice(-2)).toEqual([
        { role: "assistant", content: expect.stringMatching(/\S/) },
        { role: "user", content: expect.stringContaining(problem) },
      ]);
    });

    test("scores 0 with its reason once max_turns is spent", async () => {
      const { reply, received } = await target("text", unusable);
      const ending = { termination: "protocol_fault", reward: 0, message: expect.stringContaining(problem) };
      await expect(reply()).rejects.toMatchObject(ending);
      expect(new Set(received.map(({ text }) => text)).size).toBe(3);
    });
  });

  test("any arguments come through byte for byte, whatever surrounds the directive", () => {
    const given = fc
      .tuple(fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: "binary" })), fc.constantFrom(0, 2))
      .map(([value, indent]) => JSON.stringify(value, null, indent));
    const property = fc.property(given, fc.lorem(), (text, words) => {
      const call = { name: "f", arguments: text };
      expect(readText(`${words}\n${directive(call)}\n${words}`)).toEqual({ kind: "calls", calls: [call] });
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("a directive that is cut anywhere runs nothing and reaches no customer", () => {
    for (let length = 0; length < CALL.length; length++) {
      expect(readText(`TOOL: ${CALL.slice(0, length)}`).kind).toBe("unusable");
    }
  });
});

describe("the native protocol", () => {
  const call = { name: "get_user_details", arguments: ARGUMENTS };

  test("text together with calls is the calls", async () => {
    const { reply, received } = await target("native", { content: "Let me look.", toolCalls: [call] });
    expect(await reply()).toMatchObject(CALLED);
    expect(received[0]?.body.tools).toEqual(SCENE.tools);
    expect(received[0]?.text).not.toContain("TOOL:");
  });

  test("several calls keep their order, and get ids that no other call has", async () => {
    const toolCalls = ["a", "b"].map((name) => ({ id: "same", name, arguments: "" }));
    const { reply } = await target("native", { toolCalls });
    const first = await reply();
    const second = await reply({ ...SCENE, transcript: [...SCENE.transcript, first] });
    expect(first.calls).toMatchObject(["a", "b"].map((name) => ({ name, arguments: "{}" })));
    expect(new Set([...first.calls, ...second.calls].map(({ id }) => id)).size).toBe(4);
    expect(await reply()).toEqual(first);
  });

  test("arguments that are not JSON are asked for again, and none of that reply's calls runs", async () => {
    const broken = { toolCalls: [call, { name: "cancel", arguments: "{oops" }] };
    const { reply, received } = await target("native", broken, { content: "Sorry." });
    expect(await reply()).toEqual({ from: "agent", text: "Sorry.", calls: [] });
    expect(received[1]?.body.messages.at(-1)?.content).toContain("arguments for cancel");
  });
});

test("an overflow scores 0 as the Target's fault, and is not sent again", async () => {
  const error = {
    message: "This model's maximum context length is 8192 tokens.",
    code: "context_length_exceeded",
  };
  const { reply, received } = await target("text", respond(400, { error }));
  const ending = { termination: "context_overflow", reward: 0, message: expect.stringContaining("8192") };
  await expect(reply()).rejects.toMatchObject(ending);
  expect(received).toHaveLength(1);
});

describe.each(["text", "native"] as const)("the %s prompt", (protocol) => {
  const result = { from: "tool", error: false, write: false } as const;
  const transcript: Turn[] = [
    ...SCENE.transcript,
    { from: "agent", text: null, calls: [{ id: "1", name: "get_user_details", arguments: '{"gb": 2.0}' }] },
    { ...result, caller: "agent", callId: "1", name: "get_user_details", result: "Ada" },
    { from: "agent", text: "Check your phone.", calls: [] },
    { from: "customer", text: null, calls: [{ id: "2", name: "private_tool", arguments: "{}" }] },
    { ...result, caller: "customer", callId: "2", name: "private_tool", result: "private result" },
    { from: "customer", text: "Done.", calls: [] },
  ];
  const request = targetRequest("Be kind.", protocol, { ...SCENE, transcript });

  test("opens with the instruction, then the policy, and carries the trial's seed", () => {
    expect(request.messages[0]?.content).toMatch(/^Be kind\.\s+<policy>\nRefund within 30 days\./);
    expect(request.seed).toBe(7);
  });

  test("holds the Target's side of the conversation, and nothing of the customer's tools", () => {
    expect(JSON.stringify(request)).not.toContain("private");
    expect(readTargetRequest(request)).toEqual({
      protocol,
      instruction: "Be kind.",
      turns: [
        { from: "agent", text: "Hi!", calls: [] },
        { from: "customer", text: "I am a_1." },
        { from: "agent", text: null, calls: [{ name: "get_user_details", arguments: '{"gb": 2.0}' }] },
        { from: "tool", result: "Ada" },
        { from: "agent", text: "Check your phone.", calls: [] },
        { from: "customer", text: "Done." },
      ],
    });
  });
});
