// How alike failed episodes are: the cosine of their features, by TF-IDF, in each of several aspects.
import { sum } from "../../../core/mean.js";
import type { Evidence } from "../../../core/optimiser.js";
import { seenByTarget } from "../../../core/transcript.js";
import { words } from "../quotes.js";

const WEIGHTS = { kinds: 1, reasons: 2, tools: 0.5, agent: 0.7, customer: 0.5 };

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
  const weight = (name: string): number => {
    const count = failed.get(name) ?? 1;
    const share = count / failures.length;
    const particular = Math.max(0, 1 - (passed.get(name) ?? 0) / Math.max(1, successes.length) / share);
    return Math.sqrt(-Math.log(share)) * particular * (count > 1 ? 1 : 0.6);
  };
  return failures.map((own) => {
    const weighted = [...own].map((name) => [name, weight(name)] as const).filter(([, x]) => x > 0);
    const length = Math.sqrt(sum(weighted.map(([, x]) => x ** 2)));
    // A feature of one failure alone makes it less like the others, and matches none.
    return new Map(
      weighted.filter(([name]) => failed.get(name) !== 1).map(([name, x]) => [name, x / length]),
    );
  });
}

/** From 0 to 1, for any two of `failures` by their places. Aspects that match no two are left out. */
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
  return (a, b) => (table[a * failures.length + b] ?? 0) / (whole || 1);
}
