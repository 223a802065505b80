import { z } from "zod";
import type { Answer } from "../../../core/chat.js";
import { endOfValue, parseObject } from "../../../core/json.js";
import type { Unreadable } from "../ask-and-read.js";
import { storable } from "../reply-text.js";
import type { Change } from "./state.js";

/** A rule is one line. A model may copy the bullet or the id that it saw before one. */
const text = z
  .string()
  .transform((given) =>
    storable(given)
      .replace(/\s+/g, " ")
      .replace(/^ ?(- |\[r\d+\] )/, "")
      .trim(),
  )
  // A model that only repeats the form gives "…".
  .refine((rule) => /[\p{L}\p{N}]/u.test(rule));
const id = z
  .union([z.string(), z.int()])
  .transform((given) => String(given).replace(/^\[?r?(\d+)\]?$/i, "r$1"));

const change = z.union([
  z.object({ op: z.literal("add"), text }),
  z.object({ op: z.literal("replace"), id, text }).transform(({ id, ...rest }) => ({ ...rest, target: id })),
  z.object({ op: z.literal("remove"), id }).transform(({ op, id }) => ({ op, target: id })),
]);

type Reading = { kind: "edits"; changes: Change[] } | Unreadable;

/** The last list of edits in the answer, whatever text stands around it. One bad edit does not spoil the rest. */
export function readEdits(answer: Answer): Reading {
  const none = (reason: string): Reading => ({ kind: "none", reason });
  if (answer.kind === "overflow") {
    return none("the request overflowed the optimiser's context; lower algorithm.max_evidence_chars");
  }
  const reply = answer.text;
  const lists = [...reply.matchAll(/"edits"\s*:\s*\[/g)].slice(-8).map(({ index, 0: opening }) => {
    const end = endOfValue(reply, index + opening.length - 1);
    return end === null ? undefined : parseObject(`{${reply.slice(index, end)}}`)?.edits;
  });
  const given = lists.findLast(Array.isArray);
  if (!given) {
    return answer.finishReason === "length"
      ? none("the reply was cut off before its edits ended; raise algorithm.worker.llm.max_tokens")
      : none('the reply has no JSON with a list of "edits"');
  }
  const changes = given.flatMap((one): Change | [] => change.safeParse(one).data ?? []);
  if (given.length > 0 && changes.length === 0) {
    return none(
      "no edit in the reply is an add with a text, a replace with an id and a text, or a remove with an id",
    );
  }
  return { kind: "edits", changes };
}
