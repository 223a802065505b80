import fc from "fast-check";
import { expect, test } from "vitest";
import { comparePaired, type Pair } from "../../src/results/stats/paired.js";

type Reward = number | null;

/** Groups of tasks: how many, then their rewards before and after. */
function pairs(...groups: [number, Reward[], Reward[]][]): Pair[] {
  return groups
    .flatMap(([n, before, after]) => Array.from({ length: n }, () => ({ before, after })))
    .map((pair, index) => ({ task: `t${index}`, ...pair }));
}

test("the interval is the paired t interval of the task means", () => {
  // Mean 0.4, standard deviation √(6.8 / 19), t = 2.093.
  const found = comparePaired(pairs([9, [0], [1]], [1, [1], [0]], [10, [1], [1]]));
  expect(found).toMatchObject({ verdict: "better", gain: 0.4, broken: ["t9"] });
  expect(found.fixed).toHaveLength(9);
  expect(found.interval[0]).toBeCloseTo(0.12, 3);
  expect(found.interval[1]).toBeCloseTo(0.68, 3);
});

test("five fixed tasks decide nothing, and six do", () => {
  expect(comparePaired(pairs([5, [0], [1]], [15, [1], [1]]))).toMatchObject({
    verdict: "cannot_tell",
    doubt: "too_few_differ",
  });
  expect(comparePaired(pairs([6, [0], [1]], [14, [1], [1]])).verdict).toBe("better");
});

test("tasks that all moved alike, or not at all, do not give an interval of no width", () => {
  const still = comparePaired(pairs([20, [1], [1]])).interval;
  expect(still[0]).toBeCloseTo(-0.168, 3);
  expect(still[1]).toBeCloseTo(0.168, 3);
  const alike = comparePaired(pairs([6, [1, 0], [1, 1]]));
  expect(alike.verdict).toBe("better");
  expect(alike.interval[0]).toBeLessThan(0.1);
});

test("a gain that rests on the baseline's unscored episodes is no verdict", () => {
  expect(comparePaired(pairs([8, [null], [1]], [12, [1], [1]]))).toMatchObject({
    verdict: "cannot_tell",
    doubt: "unscored",
  });
  expect(comparePaired(pairs([1, [null], [1]], [9, [0], [1]], [10, [1], [1]])).verdict).toBe("better");
});

test("the same rewards in another order are no difference", () => {
  expect(comparePaired(pairs([10, [0.3, 0.2, 0.1], [0.1, 0.2, 0.3]])).fixed).toEqual([]);
});

test("swapping the sides mirrors the comparison", () => {
  const rewards = fc.array(fc.constantFrom(0, 1, 1, 1, null), { minLength: 1, maxLength: 3 });
  const poor = fc.array(fc.constantFrom(0, 0, 0, 1), { minLength: 1, maxLength: 3 });
  const property = fc.property(
    fc.array(fc.tuple(poor, rewards), { minLength: 1, size: "medium" }),
    (rows) => {
      const forth = comparePaired(rows.map(([before, after], i) => ({ task: `${i}`, before, after })));
      const back = comparePaired(rows.map(([after, before], i) => ({ task: `${i}`, before, after })));
      expect(back.verdict).toBe(
        { better: "worse", worse: "better", cannot_tell: "cannot_tell" }[forth.verdict],
      );
      expect(back.fixed).toEqual(forth.broken);
      expect(back.interval[0]).toBeCloseTo(-forth.interval[1], 10);
      expect(forth.interval[1]).toBeGreaterThan(forth.interval[0]);
    },
  );
  fc.assert(property, { seed: 3 });
});
