import type { BenchmarkSource, Experiment, SplitRule } from "../core/experiment.js";
import type { Draft } from "./draft.js";
import type { Settings } from "./schema.js";

type Block = Settings["benchmark"];

const OWN_KEYS = {
  tau2: ["domain", "task_split", "data_path", "python", "fast_path"],
  mcp: ["desk"],
  module: ["module"],
} as const;

/** These may be written in any case. A pool of the user's own is named exactly. */
const PUBLISHED_POOLS = /^(base|train|test|small|full)$/i;

const DEFAULT_RATIOS = { train: 0.6, dev: 0.2, test: 0.2 };

function sourceOf(draft: Draft, block: Block): BenchmarkSource {
  const name = block.name ?? (block.desk ? "mcp" : block.module ? "module" : "tau2");
  for (const [owner, keys] of Object.entries(OWN_KEYS)) {
    if (owner === name || draft.isFaulty(["benchmark", "name"])) continue;
    for (const key of keys.filter((each) => block[each] !== undefined)) {
      draft.refuse(
        ["benchmark", key],
        `is for ${owner}, and this benchmark is ${name}.\nRemove it, or set benchmark.name to ${owner}.`,
      );
    }
  }
  const pathOf = (key: "data_path" | "python" | "desk" | "module"): string | null =>
    block[key] === undefined ? null : draft.absolute(["benchmark", key], block[key]);
  const required = (key: "desk" | "module", what: string): string => {
    if (block[key] === undefined) draft.refuse(["benchmark", key], `is missing.\nName ${what}.`);
    return pathOf(key) ?? "";
  };

  if (name === "mcp") return { name, desk: required("desk", "the desk's folder") };
  if (name === "module") return { name, module: required("module", "the file that exports the benchmark") };
  return {
    name,
    domain: block.domain ?? "telecom",
    taskSplit: (block.task_split ?? "base").replace(PUBLISHED_POOLS, (pool) => pool.toLowerCase()),
    dataPath: pathOf("data_path"),
    // A bare name, such as python3, is a command on PATH.
    python: block.python && !/[\\/]/.test(block.python) ? block.python : pathOf("python"),
    fastPath: block.fast_path ?? true,
  };
}

function splitOf(draft: Draft, { split = "auto", split_counts: counts, limit }: Block): SplitRule {
  if (counts) {
    const rivals = [split === "auto" ? [] : ["split"], limit === undefined ? [] : ["limit"]].flat();
    for (const rival of rivals) {
      draft.refuse(
        ["benchmark", rival],
        "does not go with benchmark.split_counts.\nRemove one of the two; as a flag, --benchmark.split_counts null.",
      );
    }
    return { kind: "counts", counts };
  }
  if (split === "auto") return { kind: "auto", limit: limit ?? null };

  const total = (ratios: Record<string, number | undefined>): number =>
    Number(
      Object.values(ratios)
        .reduce<number>((sum, ratio) => sum + (ratio ?? 0), 0)
        .toFixed(9),
    );
  // Ratios that total 1 as they stand leave nothing for a default.
  const ratios = { ...(total(split) === 1 ? { train: 0, dev: 0, test: 0 } : DEFAULT_RATIOS), ...split };
  if (total(ratios) !== 1) {
    draft.refuse(
      ["benchmark", "split"],
      `totals ${total(ratios)}, with train ${ratios.train}, dev ${ratios.dev} and test ${ratios.test}.\nGive ratios that total 1.`,
    );
  }
  return { kind: "ratios", ratios, limit: limit ?? null };
}

export function resolveBenchmark(draft: Draft, block: Block): Experiment["benchmark"] {
  return {
    source: sourceOf(draft, block),
    seed: block.seed,
    split: splitOf(draft, block),
    trials: block.trials,
    testTrials: block.test_trials ?? block.trials,
    taskTimeoutSeconds: block.task_timeout ?? null,
  };
}
