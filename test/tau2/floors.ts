import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { Domain } from "../../src/benchmarks/tau2/published.js";
import { readPools } from "../../src/benchmarks/tau2/tasks.js";
import { scriptedTau2, V101_DATA } from "../support/tau2.js";
import { WarmSandbox } from "../support/warm.js";
// The verdicts of τ²-bench v1.0.1 (Sierra Research, MIT) on its own tasks.
import floors from "./floors.json" with { type: "json" };

export const DOMAINS = ["airline", "retail", "telecom"] as const;

export interface FloorCase {
  domain: Domain;
  target: "gold" | "idle";
  protocol: "text" | "native";
  /** Further dotted keys of the experiment. */
  set?: Record<string, unknown>;
  /** Chooses from the base pool. Default: all of it. */
  sample?(base: string[]): string[];
}

/** Runs `pawl eval` on v1.0.1's data, and compares each verdict and the reported floor with upstream's. */
export async function expectUpstreamVerdicts({
  domain,
  target,
  protocol,
  sample,
  set,
}: FloorCase): Promise<void> {
  const sandbox = new WarmSandbox();
  onTestFinished(() => sandbox.close());
  const scripted = await scriptedTau2({
    domain,
    target,
    data: V101_DATA,
    folder: sandbox.folder,
    set: {
      "run.concurrency": 8,
      "benchmark.task_split": "chosen",
      "benchmark.split_counts": undefined,
      "agent.tool_protocol": protocol,
      ...set,
    },
  });
  onTestFinished(scripted.close);
  const published = readPools(scripted.dataPath);
  const base = published.get("base") ?? [];
  expect(base).toHaveLength(floors[domain].tasks);
  expect(floors[domain].gold_passes).toBe(base.length);
  const chosen = sample?.(base) ?? base;
  const pools = join(scripted.dataPath, "split_tasks.json");
  writeFileSync(pools, JSON.stringify({ ...Object.fromEntries(published), chosen }));

  const { evaluation } = await sandbox.json(["eval", "--config", scripted.config, "--split", "all"]);

  const idlePasses: string[] = floors[domain].idle_passes;
  const reward = (id: string) => (target === "gold" || idlePasses.includes(id) ? 1 : 0);
  expect(evaluation.tasks).toEqual(Object.fromEntries(chosen.map((id) => [id, [reward(id)]])));
  expect(evaluation.floor.passed_tasks.toSorted()).toEqual(
    chosen.filter((id) => idlePasses.includes(id)).sort(),
  );
}
