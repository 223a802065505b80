import { expect, test } from "vitest";
import { type RawReply, respond, type ScriptedReply } from "../../src/cli/demo/endpoint.js";
import type { ChatRequest } from "../../src/core/chat.js";
import { simulatorReply } from "../../src/episode/simulator.js";
import { inTurn, rig } from "../models/rig.js";

const REQUEST: ChatRequest = {
  messages: [
    { role: "system", content: "You are a customer." },
    { role: "user", content: "Hi!" },
  ],
  seed: 7,
};
const UNSCORED = { termination: "simulator_fault", reward: null };

async function simulate(asks: number, ...replies: (ScriptedReply | RawReply)[]) {
  const { ask, received } = await rig(inTurn(...replies));
  const ending = await simulatorReply(ask, REQUEST, asks).catch((error: unknown) => error);
  return { ending, received, sent: received.map(({ text }) => text) };
}

test.each<ScriptedReply>([
  { content: "" },
  { content: null },
  { content: "<think>Hm.</think>" },
  { content: "Let me see.", toolCalls: [{ name: "check_status_bar", arguments: "{oops" }] },
  { toolCalls: [{ name: "check_status_bar", arguments: "[]" }] },
])("%j is asked for again, in new words each time, then leaves the episode unscored", async (unusable) => {
  expect((await simulate(3, unusable, { content: "Hello." })).ending).toMatchObject({ text: "Hello." });
  const { ending, sent } = await simulate(3, unusable);
  expect(ending).toMatchObject(UNSCORED);
  expect(new Set(sent).size).toBe(3);
});

test("more asks begin with the same requests, the first of them the benchmark's own", async () => {
  const [few, many] = [await simulate(2, {}), await simulate(5, {})];
  expect(many.sent.slice(0, 2)).toEqual(few.sent);
  expect(few.received[0]?.body.messages).toEqual(REQUEST.messages);
  expect(many.received[4]?.body.messages.slice(1)).toEqual(REQUEST.messages.slice(1));
});

test("a stop sign inside reasoning does not stop the conversation", async () => {
  const { ending } = await simulate(3, {
    content: "<think>I might say ###STOP### later.</think>My id is a_1.",
  });
  expect(ending).toMatchObject({ text: "My id is a_1.", reasoning: "I might say ###STOP### later." });
});

test.each<[ScriptedReply, object[]]>([
  [{ content: "Yes, go ahead. ###STOP###" }, []],
  [
    { content: "Let me see.", toolCalls: [{ id: "", name: "check_status_bar", arguments: "" }] },
    [{ id: expect.stringMatching(/\w/), name: "check_status_bar", arguments: "{}" }],
  ],
])("%j is left for the benchmark to act on", async (reply, calls) => {
  expect((await simulate(3, reply)).ending).toMatchObject({ text: reply.content, calls });
});

test("the simulator's overflow is not the Target's fault", async () => {
  const { ending, sent } = await simulate(3, respond(400, { error: { code: "context_length_exceeded" } }));
  expect(ending).toMatchObject(UNSCORED);
  expect(sent).toHaveLength(1);
});
