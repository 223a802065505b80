import type { Answer } from "../../../core/chat.js";

export type Proposal = { kind: "instruction"; text: string } | { kind: "none"; reason: string };

const OPENING = /<INS>/i;
const CLOSING = /<\/INS>/i;
/** What stands between the tags when a model only talks about them. */
const MENTION = /^[\s`'"]*(and|\.\.\.|…)[\s`'"]*$/;

function closedPairs(text: string): string[] {
  return text
    .split(OPENING)
    .slice(1)
    .filter((rest) => CLOSING.test(rest))
    .map((rest) => rest.slice(0, rest.search(CLOSING)))
    .filter((inside) => !MENTION.test(inside));
}

/** The last closed `<INS>` pair of the optimiser's answer. The gateway has taken its reasoning out. */
export function readProposal(answer: Answer, maxChars: number | null): Proposal {
  const none = (reason: string): Proposal => ({ kind: "none", reason });
  if (answer.kind === "overflow") {
    return none(
      "the request overflowed the optimiser's context; lower algorithm.history_size or max_evidence_chars",
    );
  }
  // PostgreSQL's text holds no NUL, and UTF-8 no lone surrogate.
  const reply = answer.text.replaceAll("\0", "").replace(/\p{Cs}/gu, "\ufffd");
  const text = closedPairs(reply).at(-1)?.trim();
  if (text === undefined) {
    return answer.finishReason === "length"
      ? none("the reply was cut off before </INS>; raise algorithm.worker.llm.max_tokens")
      : none("the reply has no closed <INS>…</INS> pair");
  }
  if (text === "") return none("the <INS>…</INS> pair is empty");
  const length = [...text].length;
  if (maxChars !== null && length > maxChars) {
    return none(`the instruction has ${length} characters; algorithm.max_instruction_chars is ${maxChars}`);
  }
  return { kind: "instruction", text };
}
