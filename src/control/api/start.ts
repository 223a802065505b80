import type { Benchmark } from "../../core/benchmark.js";
import { InputError } from "../../core/errors.js";
import type { Split } from "../../core/experiment.js";
import { writeResultFiles } from "../../results/finish.js";
import type { NewRun } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { drainMs } from "../drain.js";
import { draftRun, freeRunId, storeRun } from "../launch.js";
import { withParts } from "../parts.js";
import { prepare, type Request, sizeWarning } from "../prepare.js";
import type { Ending } from "../serve.js";
import { withSharedStore } from "./shared-store.js";

export interface RunOptions {
  /** The experiment file. */
  config: string;
  /** Keys of the experiment by their dotted names, as in `{ "run.budget.usd": 20 }`. Null removes one. No `api_key`. */
  overrides?: Record<string, unknown>;
  /** Scores one instruction on these tasks, as `pawl eval` does. Default: optimise, as `pawl run` does. */
  evaluate?: Split | "all";
  /** Default: the date and a few random characters. */
  runId?: string;
  /** `ID` to search on from an earlier run; with `evaluate`, `ID[:candidate]` to score its instruction. */
  from?: string;
  /** Starts a large run that has no budget, as `--yes` does. Default false. */
  yes?: boolean;
  /** Takes notes and warnings, one at a time. Default `console.error`. */
  log?(line: string): void;
}

export interface StartOptions extends RunOptions {
  /** Stops working on the run once the calls in flight have finished. `pawl resume` goes on with it. */
  signal?: AbortSignal;
}

export interface StartedRun {
  id: string;
  /** Why this process stopped working on the run. Rejects if it could not go on; nothing is lost by that. */
  ended: Promise<Ending>;
}

function requestOf({ config, overrides = {}, evaluate }: RunOptions): Request {
  const flags = Object.entries(overrides)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `--${key}=${typeof value === "string" ? value : JSON.stringify(value)}`);
  // A flag's key is kept in its role's variable, from where this process's later runs would send it elsewhere.
  if (flags.some((flag) => /\bapi_key["']?\s*[=:]/.test(flag))) {
    throw new InputError(
      "`overrides` cannot give an api_key.\nHave the experiment file name a variable that holds it.",
    );
  }
  return { config, overrides: flags, job: evaluate ? { kind: "eval", split: evaluate } : { kind: "run" } };
}

interface Checked {
  store: Store;
  open(): Promise<Benchmark>;
  /** The run, ready to be stored. */
  draft(benchmark: Benchmark): Promise<NewRun>;
}

/** Checks an experiment against its benchmark's files, and chooses the run's id. */
async function withChecked<T>(options: RunOptions, use: (checked: Checked) => Promise<T>): Promise<T> {
  const host = { purpose: "run", log: options.log ?? console.error } as const;
  const prepared = await prepare({ ...requestOf(options), from: options.from }, host);
  for (const note of [...prepared.notes, ...prepared.layout.warnings]) host.log(note);
  const size = sizeWarning(prepared);
  if (size && !options.yes) {
    throw new InputError(`${size}\nSet run.budget.usd or run.budget.tokens, or pass \`yes: true\`.`);
  }
  return withSharedStore(async (store) => {
    const id = await freeRunId(store, prepared, options.runId);
    return use({
      store,
      open: () => prepared.provider.open(prepared.experiment, host),
      draft: (benchmark) => draftRun(store, id, prepared, benchmark, options),
    });
  });
}

/** Stores a run for `pawl worker` to serve, and returns its id. It calls no model. */
export function submitRun(options: RunOptions): Promise<string> {
  return withChecked(options, async ({ store, open, draft }) => {
    const benchmark = await open();
    try {
      return (await storeRun(store, await draft(benchmark))).id;
    } finally {
      await benchmark.close();
    }
  });
}

/** Starts a run and works on it in this process. Resolves once it is under way. */
export function startRun(options: StartOptions): Promise<StartedRun> {
  const { signal = new AbortController().signal, log = console.error } = options;
  return new Promise((resolve, reject) => {
    const ended: Promise<Ending> = withChecked(options, ({ store, open, draft }) =>
      withParts(log, open, async ({ benchmark, temporal }) => {
        const drafted = await draft(benchmark);
        // Loaded late: a benchmark module that imports Pawl must not slow `--plan` down.
        const { serve } = await import("../serve.js");
        signal.throwIfAborted();
        const run = await storeRun(store, drafted);
        const onServing = (): void => resolve({ id: run.id, ended });
        const parts = { store, temporal, run, benchmark, publish: writeResultFiles };
        const ending = await serve(parts, { signal, graceMs: drainMs(run), onServing });
        // A run that was interrupted before it was served is stored all the same.
        onServing();
        return ending;
      }),
    );
    ended.catch(reject);
  });
}
