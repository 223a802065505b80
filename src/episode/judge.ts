import { z } from "zod";
import { emptiness, unusable } from "../agents/builtin/protocol.js";
import type { Verdict } from "../core/benchmark.js";
import type { Ask, ChatRequest } from "../core/chat.js";
import { endOfValue, parseObject } from "../core/json.js";
import { askUntilUsable } from "./ask-until-usable.js";

const Results = z.array(
  z.object({
    expectedOutcome: z.string().catch(""),
    reasoning: z.string().catch(""),
    // Python reads the text "false" as true.
    metExpectation: z.union([z.boolean(), z.stringbool({ truthy: ["true"], falsy: ["false"] })]),
  }),
);
type Result = z.infer<typeof Results>[number];

/** Each object that is never closed is read to the end of the text, and a model in a loop writes thousands. */
const MOST_UNCLOSED = 20;

export interface Judging {
  asks: number;
  /** Told of each reply that held no full set of verdicts. Upstream would have passed some of them. */
  onUnreadable?(problem: string): unknown;
}

/** One verdict per criterion, in their order. A missing verdict is never a pass. */
export function judgeVerdicts(
  ask: Ask,
  request: ChatRequest,
  criteria: readonly string[],
  { asks, onUnreadable }: Judging,
): Promise<Verdict[]> {
  return askUntilUsable(ask, request, {
    role: "judge",
    asks,
    onUnusable: onUnreadable,
    reminder: `Reply with one JSON object whose "results" list has exactly one entry for each expected outcome (${criteria.length} in all), in their order.`,
    read(reply) {
      const verdicts = reply.text.trim() === "" ? emptiness(reply) : readVerdicts(reply.text, criteria);
      return typeof verdicts === "string" ? unusable(reply, verdicts) : { kind: "usable", value: verdicts };
    },
  });
}

/** The verdicts, or what is wrong with the text. */
function readVerdicts(text: string, criteria: readonly string[]): Verdict[] | string {
  const listed = lastResults(text);
  if (listed === undefined) return 'it held no valid JSON object with "results"';
  const { data: results } = Results.safeParse(listed);
  if (!results) return 'its "results" was not a list in which each "metExpectation" is true or false';
  if (results.length < criteria.length) return `it gave ${results.length} of ${criteria.length} verdicts`;
  const paired = pair(results, criteria);
  if (!paired) return "its verdicts did not match the expected outcomes one to one";
  return paired.map(({ metExpectation, reasoning }) => ({ met: metExpectation, reasoning }));
}

function lastResults(text: string): unknown {
  let results: unknown;
  const opening = /\{\s*"/g;
  let unclosed = 0;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const end = endOfValue(text, match.index);
    if (end === null && ++unclosed > MOST_UNCLOSED) break;
    const object = end === null ? null : parseObject(text.slice(match.index, end));
    if (end === null || object === null) continue;
    results = object.results ?? results;
    opening.lastIndex = end;
  }
  return results;
}

/** A verdict goes to the criterion that it quotes. Judges also paraphrase, and those go by their order. */
function pair(results: Result[], criteria: readonly string[]): Result[] | null {
  const wanted = criteria.map(wording);
  const spare = [...results];
  const quoted = wanted.map((criterion) => {
    const at = spare.findIndex((result) => wording(result.expectedOutcome) === criterion);
    return at < 0 ? undefined : spare.splice(at, 1)[0];
  });
  const open = quoted.filter((result) => result === undefined).length;
  const fits =
    open === 0
      ? spare.every((result) => result.metExpectation)
      : open === spare.length && !spare.some((result) => wanted.includes(wording(result.expectedOutcome)));
  return fits ? quoted.flatMap((result) => result ?? spare.splice(0, 1)) : null;
}

function wording(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();
}
