import type { Answer } from "../../../core/chat.js";
import { restoreKept } from "../kept-text.js";
import { storable } from "../reply-text.js";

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

/**
 * The last closed `<INS>` pair of the optimiser's answer, with whatever it must keep of `baseline` put back. The
 * gateway has taken its reasoning out.
 */
export function readProposal(
  answer: Answer,
  maxChars: number | null,
  baseline: string | null = null,
): Proposal {
  const none = (reason: string): Proposal => ({ kind: "none", reason });
  if (answer.kind === "overflow") {
    return none(
      "the request overflowed the optimiser's context; lower algorithm.history_size or max_evidence_chars",
    );
  }
  const written = closedPairs(storable(answer.text)).at(-1)?.trim();
  if (written === undefined) {
    return answer.finishReason === "length"
      ? none("the reply was cut off before </INS>; raise algorithm.worker.llm.max_tokens")
      : none("the reply has no closed <INS>…</INS> pair");
  }
  if (written === "") return none("the <INS>…</INS> pair is empty");
  const text = baseline === null ? written : restoreKept(baseline, written);
  const length = [...text].length;
  if (maxChars !== null && length > maxChars) {
    return none(`the instruction has ${length} characters; algorithm.max_instruction_chars is ${maxChars}`);
  }
  return { kind: "instruction", text };
}
