import fc from "fast-check";
import { expect, test } from "vitest";
import type { Reply } from "../../src/core/chat.js";
import { splitReasoning } from "../../src/models/markup.js";
import { type Proposal, readProposal } from "../../src/search/optimisers/opro/proposal.js";
import { quoteFinder } from "../../src/search/optimisers/quotes.js";

function read(content: string, finishReason = "stop", maxChars: number | null = null): Proposal {
  const { text } = splitReasoning(content);
  const unpriced = { tokens: null, costUsd: null, scripted: true };
  const reply: Reply = { kind: "reply", text, reasoning: null, calls: [], finishReason, ...unpriced };
  return readProposal(reply, maxChars);
}

test.each([
  ["one pair, trimmed", "Here:\n<INS>\n Be brief.\nBe kind. \n</INS>", "Be brief.\nBe kind."],
  ["the last of several", "<INS>First.</INS> Or better: <INS>Second.</INS>", "Second."],
  ["the last that is closed", "<INS>First.</INS> <INS>Sec", "First."],
  ["none inside reasoning", "<INS>Meant.</INS><think>Or <INS>Mused.</INS></think>", "Meant."],
  ["after a stray opening tag", "I use <INS> tags. <INS>Meant.</INS>", "Meant."],
  ["not a mention of the tags", "<INS>Meant.</INS> It is between `<INS>` and `</INS>`.", "Meant."],
  ["in lower case", "<ins>Meant.</ins>", "Meant."],
  ["without what a database cannot hold", "<INS>a\0b\ud800</INS>", "ab\ufffd"],
])("the instruction is %s", (_, content, text) => {
  expect(read(content)).toEqual({ kind: "instruction", text });
});

test.each([
  ["Be brief.", "stop", "no closed"],
  ["<think><INS>Mused.</INS></think>Nothing.", "stop", "no closed"],
  ["<INS> \n</INS>", "stop", "empty"],
  ["Between <INS> and </INS>, then: <INS>Be bri", "length", "max_tokens"],
])("%j gives no candidate, and says why", (content, finishReason, reason) => {
  expect(read(content, finishReason)).toEqual({ kind: "none", reason: expect.stringContaining(reason) });
});

test("an overflow names the settings that shorten the request", () => {
  expect(readProposal({ kind: "overflow", message: "too long" }, null)).toEqual({
    kind: "none",
    reason: expect.stringContaining("history_size"),
  });
});

test("an instruction over the limit is dropped, not cut, and an emoji is one character", () => {
  expect(read("<INS>ab🙂</INS>", "stop", 3)).toEqual({ kind: "instruction", text: "ab🙂" });
  expect(read("<INS>abcd</INS>", "stop", 3)).toEqual({
    kind: "none",
    reason: expect.stringContaining("has 4"),
  });
});

const piece = fc.oneof(fc.constantFrom("<INS>", "</INS>", "<IN\0S>", " ", "\n"), fc.string());
const anyReply = fc.array(piece, { size: "medium" }).map((pieces) => pieces.join(""));

test("whatever comes before it, the last closed pair is the instruction", () => {
  const instruction = fc.stringMatching(/^[A-Z][\w ,.\n]*\.$/);
  const space = fc.stringMatching(/^[ \n]*$/);
  const after = fc.stringMatching(/^[\w ]*(<\/INS>)?(<INS>[\w ]*)?$/);
  const property = fc.property(anyReply, instruction, space, after, (before, text, pad, rest) => {
    expect(read(`${before}<INS>${pad}${text}${pad}</INS>${rest}`)).toEqual({ kind: "instruction", text });
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test("whatever the reply, an instruction is trimmed text with no tag in it", () => {
  const proposals = fc.sample(anyReply, { seed: 4, numRuns: 500 }).map((reply) => read(reply));
  const texts = proposals.flatMap((proposal) => (proposal.kind === "instruction" ? [proposal.text] : []));
  expect(texts.length).toBeGreaterThan(50);
  expect(texts.filter((text) => text !== text.trim() || /^$|<\/?INS>/.test(text))).toEqual([]);
});

test("ids and names are found as whole words, in any case and beside any script", () => {
  const quotes = quoteFinder(["mia_li_3668", "Mia Li", "#W2378156", "C1001", "(+)"]);
  expect(quotes("For MIA LI, cancel W2378156. 请找mia_li_3668吧")).toEqual([
    "Mia Li",
    "#W2378156",
    "mia_li_3668",
  ]);
  expect(quotes("Mia likes C10012 and academia lists (+).")).toEqual([]);
});
