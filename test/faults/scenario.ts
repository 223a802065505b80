import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";
import { expect } from "vitest";
import { seedFor } from "../../src/core/seeded.js";
import { measured, type Result } from "../../src/results/result.js";
import { momentsOf, type Phase, reach } from "./moments.js";
import type { StoredStep } from "./store-view.js";
import type { Tally } from "./tally.js";
import { type Setting, TestRun } from "./test-run.js";

export const SEED = Number(process.env.PAWL_FAULT_SEED ?? 1);

export interface Fault {
  kind: string;
  /** Readies the sandbox, before the run begins. */
  prepare?(run: TestRun): void;
  /** Causes the fault, checks what must follow, and repairs it. False if it had nothing to hit. */
  inject(run: TestRun): Promise<boolean | undefined>;
  /** What else must hold once the run has ended. */
  check?(run: TestRun): Promise<void>;
}

/** One run, and the faults that hit it, each at a seeded moment of its phase. */
export interface FaultScenario extends Setting {
  /** With PAWL_FAULT_SEED, it chooses the moments. */
  seed: string | number;
  faults: [Fault, Phase][];
}

export interface Undisturbed {
  result: Result;
  instruction: string;
  steps: StoredStep[];
  rewards: { id: string; reward: number | null }[];
}

function seeded(seed: FaultScenario["seed"]): () => number {
  const generator = xoroshiro128plus(seedFor(SEED, seed));
  return () => unsafeUniformIntDistribution(0, 999_999, generator) / 1_000_000;
}

function recordOf({ store, output }: TestRun, result: Result): Undisturbed {
  return {
    result,
    instruction: readFileSync(join(output, "instruction.txt"), "utf8"),
    steps: store.steps(),
    rewards: store.rows("select id, reward from episodes order by position"),
  };
}

export async function runUndisturbed(variant?: Setting["variant"]): Promise<Undisturbed> {
  const run = new TestRun({ variant }, [], seeded(0));
  try {
    await run.begin();
    const record = recordOf(run, await run.finish());
    expect(run.ledger.totals().repeated).toBe(0);
    // A zero that a fault caused must show, and so must a search that went another way.
    expect(new Set(record.rewards.map(({ reward }) => reward))).toEqual(new Set([0, 1]));
    expect(record.result).not.toMatchObject({ selected: "c0" });
    return record;
  } finally {
    await run.close();
  }
}

function expectSameOutcome(run: TestRun, result: Result, undisturbed: Undisturbed): void {
  const { restarted, unscored } = run.changed;
  const record = recordOf(run, result);
  const journals = ({ steps }: Undisturbed) =>
    Object.fromEntries(
      steps.flatMap((step) =>
        unscored.includes(step.journal) ? [] : [[`${step.journal} ${step.number}`, step]],
      ),
    );
  expect(run.ledger.violations()).toEqual([]);
  expect(record.rewards).toEqual(
    undisturbed.rewards.map(({ id, reward }) => ({ id, reward: unscored.includes(id) ? null : reward })),
  );
  expect(journals(record)).toEqual(journals(undisturbed));
  expect(record.instruction).toBe(undisturbed.instruction);
  expect(JSON.parse(readFileSync(join(run.output, "result.json"), "utf8"))).toEqual(result);
  expect(result.incidents.restarts).toBe(restarted.length);
  expect(run.store.rows("pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
  if (unscored.length > 0) return;
  // Some runs have a `task_timeout`, which their result lists as a difference from τ².
  // A restarted episode's first calls were paid for too, and the result says so.
  const differs = restarted.length > 0 ? /^(task_timeout|usage|cost\w*)$/ : /^task_timeout$/;
  const namesTimeout = (item: unknown) =>
    typeof item === "string" && item.includes("benchmark.task_timeout is");
  const comparable = (of: Result) =>
    JSON.parse(JSON.stringify(measured(of)), (key, value) => {
      if (differs.test(key)) return undefined;
      return Array.isArray(value) ? value.filter((item) => !namesTimeout(item)) : value;
    });
  expect(comparable(result)).toEqual(comparable(undisturbed.result));
}

function schedule({ faults }: FaultScenario, { random, undisturbed }: TestRun) {
  const unused = new Map(faults.map(([, phase]) => [phase, momentsOf(phase, undisturbed)]));
  const planned = faults.flatMap(([fault, phase]) => {
    const moments = unused.get(phase) ?? [];
    return moments.splice(Math.floor(random() * moments.length), 1).map((moment) => ({ fault, moment }));
  });
  return planned.sort((a, b) => a.moment.order - b.moment.order);
}

/** Puts a run through its faults, and expects it to end as the undisturbed run did. Returns what hit it. */
export async function runScenario(scenario: FaultScenario, undisturbed: Undisturbed, tally?: Tally) {
  const run = new TestRun(scenario, undisturbed.steps, seeded(scenario.seed));
  const hits: { kind: string; phase: Phase }[] = [];
  let doing = "the start";
  try {
    const kinds = new Set(scenario.faults.map(([fault]) => fault));
    for (const fault of kinds) fault.prepare?.(run);
    await run.begin();
    for (const { fault, moment } of schedule(scenario, run)) {
      const phase = await reach(run, moment);
      doing = `${fault.kind} (${phase})`;
      if (process.env.PAWL_FAULT_LOG)
        console.error(`${new Date().toISOString()} run ${scenario.seed}: ${doing}`);
      if (phase && (await fault.inject(run)) !== false) hits.push({ kind: fault.kind, phase });
    }
    const result = await run.finish();
    expectSameOutcome(run, result, undisturbed);
    for (const fault of kinds) await fault.check?.(run);
    tally?.add(run, hits);
    return { hits, result, requests: run.ledger.totals() };
  } catch (error) {
    const said = run.hosts.map((host) => host.stderr()).join("\n");
    const story = hits.map(({ kind, phase }) => `${kind} (${phase})`).join(", ");
    console.error(`Seed ${SEED}, run ${scenario.seed} failed at or after ${doing}. Hits: ${story}\n${said}`);
    throw error;
  } finally {
    await run.close();
  }
}
