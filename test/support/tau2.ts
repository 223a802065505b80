import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { ensurePackagedData } from "../../src/benchmarks/python/environment.js";
import { type Domain, NATIVE_JUDGE } from "../../src/benchmarks/tau2/published.js";
import {
  type RawReply,
  type ScriptedReply,
  type ScriptedRequest,
  startEndpoint,
} from "../../src/cli/demo/endpoint.js";
import { type Cases, copyForScripts, loadCases } from "../../src/cli/demo/tau2-cases.js";
import { MODELS, tau2Script } from "../../src/cli/demo/tau2-models.js";
import type { Role } from "../../src/core/experiment.js";

/** v1.0.1's `data/` folder. Tests that need it are skipped without it. */
export const V101_DATA = process.env.TAU2_DATA_DIR || undefined;

/** Only the reference engine has banking_knowledge. */
export const HAS_BANKING = Boolean(V101_DATA && process.env.PAWL_PYTHON);

export interface SeenRequest extends ScriptedRequest {
  role: Role;
  /** The task's id; null for the optimiser. */
  task: string | null;
  /** Its place in `requests`. */
  index: number;
}

type Instead = ScriptedReply | RawReply | undefined;

/** Runs before each reply. It may wait, and may return a reply to send in place of the script's. */
export type Hook = (request: SeenRequest) => Instead | Promise<Instead> | void | Promise<void>;

export interface Tau2Options {
  /** Default retail. */
  domain?: Domain;
  /** Default `learner`, which does better for each of `HABITS` in its instruction. */
  target?: "gold" | "idle" | "learner";
  /** The `data/` folder to copy from, such as `V101_DATA`. Default: the packaged engine's, which needs no judge. */
  data?: string;
  /** Where to write. Default: a temporary folder, which `close` removes. */
  folder?: string;
  /** Dotted keys laid over the experiment, as in `{ "benchmark.trials": 2 }`. `undefined` removes a key. */
  set?: Record<string, unknown>;
  hook?: Hook;
}

export interface ScriptedTau2 {
  /** The experiment file: 4 train and 3 test tasks, one round of two candidates, results in `<folder>/runs`. */
  config: string;
  folder: string;
  /** The experiment's own copy of the domain's folder, which a test may edit. */
  dataPath: string;
  url: string;
  port: number;
  cases: Cases;
  /** Every request, from the moment it arrived. */
  requests: SeenRequest[];
  /** May be changed at any time. */
  hook: Hook | undefined;
  close(): Promise<void>;
}

const ROLES: Record<string, Role> = {
  [MODELS.simulator]: "simulator",
  [MODELS.judge]: "judge",
  [NATIVE_JUDGE]: "judge",
  [MODELS.optimiser]: "optimiser",
};

/** A τ² experiment with scripted models. It runs on the packaged engine, or on PAWL_PYTHON's when that is set. */
export async function scriptedTau2(options: Tau2Options = {}): Promise<ScriptedTau2> {
  const { domain = "retail", target = "learner" } = options;
  const folder = options.folder ?? mkdtempSync(join(tmpdir(), "pawl-tau2-"));
  const data = options.data ?? (await ensurePackagedData(console.error));
  const dataPath = copyForScripts(data, join(folder, "data"), domain);
  const cases = loadCases(dataPath);
  const script = tau2Script(cases);
  const endpoint = await startEndpoint(async (request) => {
    const role = ROLES[request.body.model] ?? "target";
    const seen = { ...request, role, task: taskOf(cases, role, request), index: scripted.requests.length };
    scripted.requests.push(seen);
    return (await scripted.hook?.(seen)) ?? script(request);
  });
  const llm = (model: string) => ({ model_name: model, base_url: endpoint.url });
  const experiment = {
    run: { output_dir: "./runs", concurrency: 4 },
    benchmark: {
      name: "tau2",
      domain,
      data_path: dataPath,
      task_split: "train",
      split_counts: { train: 4, dev: 0, test: 3 },
      seed: 42,
      user_simulator: { llm: llm(MODELS.simulator) },
      judge: { llm: llm(MODELS.judge) },
    },
    agent: { name: "miniagent", llm: llm(MODELS[target]) },
    algorithm: {
      name: "opro",
      max_steps: 1,
      num_candidates: 2,
      seed: 42,
      worker: { type: "llm", llm: llm(MODELS.optimiser) },
    },
  };
  for (const [key, value] of Object.entries(options.set ?? {})) setDotted(experiment, key, value);
  const config = join(folder, "experiment.yaml");
  writeFileSync(config, stringify(experiment));
  const scripted: ScriptedTau2 = {
    config,
    folder,
    dataPath,
    url: endpoint.url,
    port: endpoint.port,
    cases,
    requests: [],
    hook: options.hook,
    async close() {
      await endpoint.close();
      if (!options.folder) rmSync(folder, { recursive: true, force: true });
    },
  };
  return scripted;
}

function taskOf(cases: Cases, role: Role, { body: { messages } }: ScriptedRequest): string | null {
  if (role === "optimiser") return null;
  const opening = messages.find((message) => message.role === "user")?.content ?? "";
  // A ping has no scenario and no case number.
  if (role === "simulator" && messages[0]?.role === "system")
    return cases.ofScenario(messages[0].content).task.id;
  return cases.mentionedIn(opening)[0]?.id ?? null;
}

function setDotted(root: object, key: string, value: unknown): void {
  const path = key.split(".");
  let node = root as Record<string, unknown>;
  for (const part of path.slice(0, -1)) {
    node[part] ??= {};
    node = node[part] as Record<string, unknown>;
  }
  node[path.at(-1) ?? ""] = value;
}
