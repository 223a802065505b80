import type { Benchmark } from "../core/benchmark.js";
import type { Temporal } from "../core/temporal.js";
import { openTemporal } from "./temporal/connect.js";

/** Starts Temporal, the benchmark and the worker's code side by side, and closes what opened after `use`. */
export async function withParts<T>(
  log: (line: string) => void,
  open: () => Promise<Benchmark>,
  use: (parts: { temporal: Temporal; benchmark: Benchmark }) => Promise<T>,
): Promise<T> {
  const [benchmark, temporal] = await Promise.allSettled([open(), openTemporal(log), import("./serve.js")]);
  try {
    if (benchmark.status === "rejected") throw benchmark.reason;
    if (temporal.status === "rejected") throw temporal.reason;
    return await use({ benchmark: benchmark.value, temporal: temporal.value });
  } finally {
    const opened = [benchmark, temporal].filter((part) => part.status === "fulfilled");
    await Promise.all(opened.map(async ({ value }) => value.close()));
  }
}
