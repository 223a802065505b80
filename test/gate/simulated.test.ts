import { xoroshiro128plus } from "pure-rand";
import { expect, test } from "vitest";
import { mean } from "../../src/results/stats/mean.js";
import { playGate } from "./play.js";

const GATES = Number(process.env.GATES ?? 200);

type Rates = (uniform: () => number) => number;

/** Pass rates from Beta(0.55, 0.75), as in docs/measures.md. */
const mixed: Rates = (uniform) => {
  const [x, y] = [uniform() ** (1 / 0.55), uniform() ** (1 / 0.75)];
  return x + y <= 1 ? x / (x + y) : mixed(uniform);
};
/** An agent in production: from 80% to 100%. */
const strong: Rates = (uniform) => 0.8 + 0.2 * uniform();

interface Scenario {
  rates: Rates;
  /** The pass rate of the task at this share of the list, after the change. */
  change?: (rate: number, place: number) => number;
  /** This many more tasks must pass, each at 95%. */
  mustPass?: number;
}

function simulate(
  tasks: number,
  baselineTrials: number,
  { rates, change = (rate) => rate, mustPass = 0 }: Scenario,
) {
  const generator = xoroshiro128plus(1000 * tasks + baselineTrials);
  const uniform = (): number => ((generator.unsafeNext() >>> 0) + 0.5) / 2 ** 32;
  const gates = Array.from({ length: GATES }, () =>
    playGate(
      Array.from({ length: tasks }, (_, index) => {
        const rate = index < mustPass ? 0.95 : rates(uniform);
        const baseline = Array.from({ length: baselineTrials }, () => +(uniform() < rate));
        return {
          baseline,
          mustPass: index < mustPass,
          play: () => +(uniform() < change(rate, index / tasks)),
        };
      }),
    ),
  );
  return {
    failed: mean(gates.map(({ verdict }) => +(verdict === "regression"))),
    plays: mean(gates.map(({ episodes }) => episodes)) / tasks,
  };
}

test.for([
  [8, 1],
  [8, 4],
  [20, 1],
  [20, 4],
  [74, 1],
  [74, 4],
] as const)("%i tasks, with %i trials in the baseline", ([tasks, trials]) => {
  const run = (scenario: Scenario) => simulate(tasks, trials, scenario);
  const unchanged = [
    run({ rates: strong }),
    run({ rates: strong, mustPass: 4 }),
    run({ rates: mixed }),
    run({ rates: () => 0.5 }),
  ];
  const broken = (share: number) => (rate: number, place: number) => (place < share ? 0 : rate);
  const dropped = [
    run({ rates: strong, change: broken(0.25) }),
    run({ rates: strong, change: broken(0.5) }),
    run({ rates: strong, change: (rate) => rate - 0.2 }),
    run({ rates: mixed, change: broken(0.5) }),
  ];
  const figures = (all: typeof unchanged) =>
    all.map(({ failed }) => `${(100 * failed).toFixed(1)}%`).join(" | ");
  console.log(
    `| ${tasks} | ${trials} | ${figures(unchanged)} | ${unchanged.map(({ plays }) => plays.toFixed(2))} || ${figures(dropped)} |`,
  );
  for (const { failed } of unchanged) expect(failed).toBeLessThanOrEqual(0.05);
  expect(dropped[1]?.failed).toBeGreaterThan(0.9);
});
