import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PHASES } from "./moments.js";
import { PARTS } from "./plan.js";
import { runScenario, runUndisturbed, SEED, type Undisturbed } from "./scenario.js";
import { Tally } from "./tally.js";

const LEAST_FAULTS = 200;
const RUN_MS = 30 * 60_000;

/** Parts, such as `disk`, or single runs, such as `kills.2`. Default: all. */
const wanted = process.env.PAWL_FAULTS?.split(",").map((name) => name.trim());
const all = Object.entries(PARTS).flatMap(([part, runs]) =>
  runs.map((run, index) => ({ ...run, part, seed: `${part}.${index + 1}` })),
);
const isNamed = (run: (typeof all)[number], name: string): boolean => name === run.part || name === run.seed;
const unknown = wanted?.find((name) => !all.some((run) => isNamed(run, name)));
if (unknown !== undefined) {
  throw new Error(`PAWL_FAULTS names "${unknown}". Its parts are ${Object.keys(PARTS).join(", ")}.`);
}
const runs = all.filter((run) => wanted?.some((name) => isNamed(run, name)) ?? true);
// Two at a time: the runs that start processes again and again, beside those that mostly wait.
const lanes = { restarting: ["kills", "disk"], waiting: ["suspensions", "endpoint", "engine", "variants"] };

describe.skipIf(process.platform !== "linux")(`the fault suite, with seed ${SEED}`, () => {
  const tally = new Tally();
  let undisturbed: Undisturbed;
  beforeAll(async () => {
    if (runs.some(({ variant }) => !variant)) undisturbed = await runUndisturbed();
  });
  afterAll(() => void process.stdout.write(`\n${tally.text()}\n\n`));

  for (const [lane, parts] of Object.entries(lanes)) {
    const own = runs.filter(({ part }) => parts.includes(part));
    if (own.length === 0) continue;
    describe.concurrent(lane, () => {
      for (const run of own) {
        test(`${run.seed} ends as an undisturbed run does`, {
          concurrent: false,
          timeout: RUN_MS,
        }, async () => {
          const expected = run.variant ? await runUndisturbed(run.variant) : undisturbed;
          expect((await runScenario(run, expected, tally)).hits).not.toEqual([]);
        });
      }
    });
  }

  test.skipIf(wanted)(`at least ${LEAST_FAULTS} faults hit, and SIGKILL hit every phase`, () => {
    const kills = tally.hits.filter(({ kind }) => kind.startsWith("SIGKILL"));
    expect(tally.hits.length).toBeGreaterThanOrEqual(LEAST_FAULTS);
    expect(new Set(kills.map(({ phase }) => phase))).toEqual(new Set(PHASES));
  });
});
