// How alike failed episodes are: the cosine of their features, by TF-IDF, in each of several aspects.
import { sum } from "../../../core/mean.js";
import type { Evidence } from "../../../core/optimiser.js";
import { seenByTarget } from "../../../core/transcript.js";
import { words } from "../quotes.js";

const WEIGHTS = { kinds: 1, reasons: 2, tools: 0.5, agent: 0.7, customer: 0.5 };

const LEAST_CLOSE = 0.25;

export type Features = Record<keyof typeof WEIGHTS, Set<string>>;
type Vector = Map<string, number>;

export function featuresOf({ checks, labels, termination, transcript }: Evidence): Features {
  const failed = checks.filter(({ passed }) => !passed);
  const turns = seenByTarget(transcript);
  const said = (who: string) =>
    turns.flatMap((turn) => (turn.from !== "tool" && turn.from === who && turn.text) || []);
  const results = turns.filter((turn) => turn.from === "tool");
  const errors = results.filter(({ error }) => error).map(({ result }) => result);
  return {
    kinds: new Set([termination, ...failed.map(({ name }) => name), ...labels.map(({ kind }) => kind)]),
    reasons: new Set(
      words([...failed.map((check) => check.evidence), ...labels.map(({ detail }) => detail)].join(" ")),
    ),
    tools: new Set([...results.map(({ name }) => name), ...words(errors.join(" "))]),
    agent: new Set(words(said("agent").join(" "))),
    customer: new Set(words(said("customer").join(" "))),
  };
}

function countEach(sets: readonly Set<string>[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const set of sets) for (const name of set) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** A feature counts for nothing if every failure has it, or if successes have it as often. */
function vectors(failures: readonly Set<string>[], successes: readonly Set<string>[]): Vector[] {
  const [failed, passed] = [countEach(failures), countEach(successes)];
  const rarity = (name: string): number => {
    const count = failed.get(name) ?? 1;
    return Math.sqrt(Math.log(failures.length / count)) * (count > 1 ? 1 : 0.6);
  };
  const particular = (name: string): number => {
    const share = (failed.get(name) ?? 1) / failures.length;
    return Math.max(0, 1 - (passed.get(name) ?? 0) / Math.max(1, successes.length) / share);
  };
  return failures.map((own) => {
    const telling = [...own].filter((name) => rarity(name) * particular(name) > 0);
    const length = Math.sqrt(sum(telling.map((name) => rarity(name) ** 2)));
    // A feature of one failure alone makes it less like the others, and matches none.
    const shared = telling.filter((name) => failed.get(name) !== 1);
    return new Map(shared.map((name) => [name, (rarity(name) * particular(name)) / length]));
  });
}

/** From 0 to 1, for any two of `failures` by their places. At 1 they are as alike as the closer matches among them. */
export function similarity(
  failures: readonly Features[],
  successes: readonly Features[],
): (a: number, b: number) => number {
  const table = new Float64Array(failures.length ** 2);
  let whole = 0;
  for (const aspect of Object.keys(WEIGHTS) as (keyof Features)[]) {
    const pick = (features: Features): Set<string> => features[aspect];
    const holders = new Map<string, [place: number, x: number][]>();
    for (const [place, vector] of vectors(failures.map(pick), successes.map(pick)).entries()) {
      for (const [name, x] of vector) holders.set(name, [...(holders.get(name) ?? []), [place, x]]);
    }
    if (holders.size > 0) whole += WEIGHTS[aspect];
    for (const sharing of holders.values()) {
      for (const [a, x] of sharing) {
        for (const [b, y] of sharing) {
          const at = a * failures.length + b;
          table[at] = (table[at] ?? 0) + WEIGHTS[aspect] * x * y;
        }
      }
    }
  }
  const cosine = (a: number, b: number): number => (table[a * failures.length + b] ?? 0) / (whole || 1);
  const closest = failures.map((_, a) =>
    Math.max(0, ...failures.map((_, b) => (a === b ? 0 : cosine(a, b)))),
  );
  const close = closest.sort((a, b) => b - a)[Math.floor(closest.length / 4)] ?? 0;
  return (a, b) => Math.min(1, cosine(a, b) / Math.max(LEAST_CLOSE, close));
}
