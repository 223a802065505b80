import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Result } from "../../src/results/result.js";
import type { Sandbox } from "../support/pawl.js";

/** Searches, is refused, runs the eval that the refusal names, and exports that. */
export async function submit(box: Sandbox, config: string, flags: string[] = []) {
  const run: Result = await box.json(["run", "--config", config, "--run-id", "r", ...flags]);
  const refused = await box.pawl(["export", "r", "--format", "leaderboard"]);
  expect(refused.status).toBe(2);
  const evaluated: Result = await box.json(/^ +pawl (eval .*)$/m.exec(refused.stderr)?.[1]?.split(" ") ?? []);
  const exported = await box.pawl(["export", "r-base", "--format", "leaderboard", "--out", "out"]);
  expect(exported.status, exported.stderr).toBe(0);
  const read = (...path: string[]) => JSON.parse(readFileSync(join(box.folder, "out", ...path), "utf8"));
  return { run, evaluated, read };
}
