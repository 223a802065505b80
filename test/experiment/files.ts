import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inject } from "vitest";
import { SEAMS } from "../../src/control/seams.js";
import { InputError } from "../../src/core/errors.js";
import type { Experiment } from "../../src/core/experiment.js";
import { type LoadOptions, loadExperiment } from "../../src/experiment/load.js";

export const KEY = "sk-planted-0123456789abcdefXYZ";

/** The least that `run` needs. Tests never contact its endpoint. */
export const MINIMAL = `benchmark:
  domain: airline
  user_simulator:
    llm: { model_name: sim, base_url: "http://127.0.0.1:9/v1" }
algorithm:
  worker:
    llm: { model_name: opt, base_url: "http://127.0.0.1:9/v1" }
agent:
  llm:
    model_name: small
    base_url: http://127.0.0.1:9/v1
`;

const root = mkdtempSync(join(inject("shared").folder, "pawl 实验 "));

export function newFolder(): string {
  return mkdtempSync(join(root, "é "));
}

export function save(content: string | Uint8Array, file = join(newFolder(), "pawl.yaml")): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  return file;
}

export async function load(
  content: string | Uint8Array,
  options: Partial<LoadOptions> = {},
): Promise<Experiment> {
  const file = save(content, options.file);
  return (await loadExperiment(SEAMS, { overrides: [], job: "run", env: {}, ...options, file })).experiment;
}

/** The problems that an attempt is refused with, without the folders of their files. */
export async function problemsOf(attempt: Promise<unknown> | (() => unknown)): Promise<string[]> {
  try {
    await (typeof attempt === "function" ? attempt() : attempt);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.problems.map((problem) => problem.replace(/^.*[\\/](?=pawl\.yaml(:\d+)? {2})/, ""));
  }
  throw new Error("It was not refused.");
}
