import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unsafeUniformIntDistribution, xoroshiro128plus } from "pure-rand";
import { expect } from "vitest";
import { seedFor } from "../../src/core/seeded.js";
import { measured, type Result } from "../../src/results/result.js";
import { momentsOf, type Phase, reach } from "./moments.js";
import type { StoredStep } from "./store-view.js";
import { type Setting, Subject } from "./subject.js";
import type { Tally } from "./tally.js";

export const SEED = Number(process.env.PAWL_FAULT_SEED ?? 1);

export interface Fault {
  kind: string;
  /** Readies the sandbox, before the run begins. */
  prepare?(subject: Subject): void;
  /** Does the harm, checks what must follow, and repairs it. False if there was nothing to harm. */
  strike(subject: Subject): Promise<boolean | undefined>;
}

/** One run, and the faults that hit it, each at a seeded moment of its phase. */
export interface Ordeal extends Setting {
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

function seeded(seed: Ordeal["seed"]): () => number {
  const generator = xoroshiro128plus(seedFor(SEED, seed));
  return () => unsafeUniformIntDistribution(0, 999_999, generator) / 1_000_000;
}

function recordOf({ store, output }: Subject, result: Result): Undisturbed {
  return {
    result,
    instruction: readFileSync(join(output, "instruction.txt"), "utf8"),
    steps: store.steps(),
    rewards: store.rows("select id, reward from episodes order by position"),
  };
}

export async function runUndisturbed(): Promise<Undisturbed> {
  const subject = new Subject({}, [], seeded(0));
  try {
    await subject.begin();
    const record = recordOf(subject, await subject.finish());
    expect(subject.ledger.totals().repeated).toBe(0);
    // A zero that a fault caused must show, and so must a search that went another way.
    expect(new Set(record.rewards.map(({ reward }) => reward))).toEqual(new Set([0, 1]));
    expect(record.result).not.toMatchObject({ selected: "c0" });
    return record;
  } finally {
    await subject.close();
  }
}

function expectUnharmed(subject: Subject, result: Result, undisturbed: Undisturbed): void {
  const { restarted, unscored } = subject.changed;
  const record = recordOf(subject, result);
  const journals = ({ steps }: Undisturbed) =>
    Object.fromEntries(
      steps.flatMap((step) =>
        unscored.includes(step.journal) ? [] : [[`${step.journal} ${step.number}`, step]],
      ),
    );
  expect(subject.ledger.violations()).toEqual([]);
  expect(record.rewards).toEqual(
    undisturbed.rewards.map(({ id, reward }) => ({ id, reward: unscored.includes(id) ? null : reward })),
  );
  expect(journals(record)).toEqual(journals(undisturbed));
  expect(record.instruction).toBe(undisturbed.instruction);
  expect(JSON.parse(readFileSync(join(subject.output, "result.json"), "utf8"))).toEqual(result);
  expect(result.incidents.restarts).toBe(restarted.length);
  expect(subject.store.rows("pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
  if (unscored.length > 0) return;
  // Some runs have a `task_timeout`. A restarted episode's first calls were paid for too, and the result says so.
  const differs = restarted.length > 0 ? /^(task_timeout|usage|cost\w*)$/ : /^task_timeout$/;
  const comparable = (of: Result) =>
    JSON.parse(JSON.stringify(measured(of), (key, value) => (differs.test(key) ? undefined : value)));
  expect(comparable(result)).toEqual(comparable(undisturbed.result));
}

function schedule({ faults }: Ordeal, { random, undisturbed }: Subject) {
  const unused = new Map(faults.map(([, phase]) => [phase, momentsOf(phase, undisturbed)]));
  const planned = faults.flatMap(([fault, phase]) => {
    const moments = unused.get(phase) ?? [];
    return moments.splice(Math.floor(random() * moments.length), 1).map((moment) => ({ fault, moment }));
  });
  return planned.sort((a, b) => a.moment.order - b.moment.order);
}

/** Puts a run through its faults, and expects it to end as the undisturbed run did. Returns what hit it. */
export async function endure(ordeal: Ordeal, undisturbed: Undisturbed, tally?: Tally) {
  const subject = new Subject(ordeal, undisturbed.steps, seeded(ordeal.seed));
  const hits: { kind: string; phase: Phase }[] = [];
  let doing = "the start";
  try {
    for (const fault of new Set(ordeal.faults.map(([fault]) => fault))) fault.prepare?.(subject);
    await subject.begin();
    for (const { fault, moment } of schedule(ordeal, subject)) {
      const phase = await reach(subject, moment);
      doing = `${fault.kind} (${phase})`;
      if (process.env.PAWL_FAULT_LOG)
        console.error(`${new Date().toISOString()} run ${ordeal.seed}: ${doing}`);
      if (phase && (await fault.strike(subject)) !== false) hits.push({ kind: fault.kind, phase });
    }
    const result = await subject.finish();
    expectUnharmed(subject, result, undisturbed);
    tally?.add(subject, hits);
    return { hits, result, requests: subject.ledger.totals() };
  } catch (error) {
    const said = subject.hosts.map((host) => host.stderr()).join("\n");
    const story = hits.map(({ kind, phase }) => `${kind} (${phase})`).join(", ");
    console.error(`Seed ${SEED}, run ${ordeal.seed} failed at or after ${doing}. Hits: ${story}\n${said}`);
    throw error;
  } finally {
    await subject.close();
  }
}
