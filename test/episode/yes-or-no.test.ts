import { expect, test } from "vitest";
import { judgeYesOrNo, readYesOrNo } from "../../src/episode/yes-or-no.js";

test.each([
  ["Yes", true],
  [" yes.\n", true],
  ["**Yes**", true],
  ["Yes it does.", true],
  ["Yes, there is no such claim in it.", true],
  ["The message makes no such claim. Answer: Yes", true],
  ["No", false],
  ["NO.", false],
  ["No, it claims that.", false],
  ["It claims that, so the answer is no.", false],
  ["", null],
  ["Maybe", null],
  ["No idea", null],
  ["Yesterday it did.", null],
  ["Not sure.", null],
  ["I cannot say yes", null],
  ["Yes or No", null],
  ["No. On reflection, yes.", null],
])("%j is read as %j", (text, answer) => {
  expect(readYesOrNo(text)).toBe(answer);
});

test("a judge that is never readable leaves the episode unscored, and one that recovers is believed", async () => {
  const judge = (texts: string[]) => {
    const ask = async () => ({ kind: "reply", text: texts.shift(), calls: [], finishReason: "stop" });
    return judgeYesOrNo(ask, { messages: [{ role: "user", content: "Is it polite?" }] }, { asks: 2 });
  };
  await expect(judge(["Perhaps.", "No."])).resolves.toBe(false);
  await expect(judge(["Perhaps.", "Hard to say."])).rejects.toMatchObject({
    termination: "judge_fault",
    reward: null,
  });
});
