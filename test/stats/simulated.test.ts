import { xoroshiro128plus } from "pure-rand";
import { describe, expect, test } from "vitest";
import { mean, meanInterval } from "../../src/results/stats/mean.js";
import { comparePaired } from "../../src/results/stats/paired.js";
import { detectableGain, powerSentence } from "../../src/results/stats/power.js";

const RUNS = 4000;

/** Tasks with pass rates from Beta(0.55, 0.75), and a second instruction that multiplies their odds. */
function simulate(tasks: number, trials: number, gain: number): { better: number; covered: number } {
  const generator = xoroshiro128plus(1000 * tasks + trials);
  const uniform = (): number => ((generator.unsafeNext() >>> 0) + 0.5) / 2 ** 32;
  const drawOdds = (): number => {
    const [x, y] = [uniform() ** (1 / 0.55), uniform() ** (1 / 0.75)];
    return x + y <= 1 ? x / y : drawOdds();
  };
  const population = Array.from({ length: 20_000 }, drawOdds);
  const rate = (factor: number): number => mean(population.map((odds) => 1 - 1 / (1 + factor * odds)));
  let factor = 1;
  while (rate(factor) - rate(1) < gain) factor *= 1.01;
  const play = (odds: number): number[] =>
    Array.from({ length: trials }, () => +(uniform() < odds / (1 + odds)));
  const truth = 0.55 / (0.55 + 0.75);
  const runs = Array.from({ length: RUNS }, () => {
    const drawn = Array.from({ length: tasks }, drawOdds);
    const pairs = drawn.map((odds, i) => ({ task: `${i}`, before: play(odds), after: play(factor * odds) }));
    const [low, high] = meanInterval(pairs.map(({ before }) => before));
    return { better: comparePaired(pairs).verdict === "better", covered: low <= truth && truth <= high };
  });
  return { better: mean(runs.map((run) => +run.better)), covered: mean(runs.map((run) => +run.covered)) };
}

describe.each([
  [20, 1],
  [20, 4],
  [40, 1],
  [40, 4],
])("with %i tasks and %i trials", (tasks, trials) => {
  test("equal instructions are called better in at most 5% of runs, and 95% intervals cover", async (context) => {
    const { better, covered } = simulate(tasks, trials, 0);
    await context.annotate(`better in ${better}, covered in ${covered}`);
    expect(better).toBeLessThanOrEqual(0.05);
    expect(covered).toBeGreaterThan(0.93);
  });

  test("a gain of the stated size is called better in about 80%", async (context) => {
    const gain = detectableGain(tasks, trials);
    const { better } = simulate(tasks, trials, gain);
    await context.annotate(`a gain of ${gain.toFixed(3)}: better in ${better}`);
    expect(better).toBeGreaterThan(0.73);
    expect(better).toBeLessThan(0.87);
  });
});

test("a test too small for any verdict promises none", () => {
  expect(powerSentence(5, 100)).toContain("cannot show a gain of any size");
  expect(powerSentence(20, 4)).toContain("about 18 points");
});
