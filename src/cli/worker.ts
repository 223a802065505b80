import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { drainMs } from "../control/drain.js";
import { reopenBenchmark } from "../control/launch.js";
import { type PathMap, pathMap, relocate } from "../control/relocate.js";
import { serve, whenAvailable } from "../control/serve.js";
import { checkSupported } from "../control/supported.js";
import { withTemporal } from "../control/temporal/connect.js";
import { awakeMs } from "../core/clock.js";
import { InputError, messageOf } from "../core/errors.js";
import type { Temporal } from "../core/temporal.js";
import { installSdk } from "../core/temporal-sdk.js";
import { outputFolder, type Publish, writeResultFiles } from "../results/finish.js";
import { withStore } from "../store/open.js";
import { getRun, listRunning } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { storeTrouble } from "../store/trouble.js";
import { EXIT, interruptible } from "./exit.js";
import { createLog, type Log, type LogFormat, logSdkEntry } from "./worker-log.js";

const POLL_MS = 500;
/** How long a run that this worker could not serve is left alone, unless a person changes it. */
const RETRY_MS = 60_000;

export interface WorkerOptions {
  run?: string;
  mapPath?: string[];
  logFormat: LogFormat;
  metrics?: string;
}

interface Session {
  store: Store;
  temporal: Temporal;
  map: PathMap;
  log: Log;
  signal: AbortSignal;
}

/** The output folder was made on the starting host. A worker that cannot see it leaves the files to that host. */
function publisher({ map, log }: Session): Publish {
  return async (store, run, result) => {
    const folder = map(outputFolder(run));
    if (!existsSync(folder)) {
      return log("info", `${folder} is not on this host; \`pawl resume ${run.id}\` writes the files`, run.id);
    }
    const experiment = { ...run.experiment, run: { ...run.experiment.run, outputDir: dirname(folder) } };
    await writeResultFiles(store, { ...run, experiment }, result).catch((error) =>
      log("warn", messageOf(error), run.id),
    );
  };
}

/** Serves one run until it waits or ends. False if this worker cannot. */
async function serveRun(session: Session, id: string): Promise<boolean> {
  const { store, temporal, map, log, signal } = session;
  try {
    const run = await whenAvailable(signal, () => getRun(store, id));
    checkSupported(run);
    if (run.demo !== null)
      throw new InputError("a demo's scripted models exist only in the demo's own process.");
    const benchmark = await reopenBenchmark(run, relocate(run.experiment, map), {
      purpose: "run",
      log: (line) => log("info", line, id),
    });
    const ending = await serve(
      { store, temporal, run, benchmark, publish: publisher(session) },
      { signal, graceMs: drainMs(run), onServing: () => log("info", "serving", id) },
    );
    log("info", ending === "interrupted" ? "drained" : ending, id);
    return true;
  } catch (error) {
    log("error", `not serving this run: ${messageOf(error)}`, id);
    return false;
  }
}

async function serveAll(session: Session, only: string | undefined): Promise<void> {
  const { store, log, signal } = session;
  const serving = new Map<string, Promise<unknown>>();
  const refusedAt = new Map<string, number>();
  log("info", "ready");
  for (; !signal.aborted; await sleep(POLL_MS)) {
    const runs = await listRunning(store).catch((error) => {
      if (storeTrouble(error) !== "passing") throw error;
      return [];
    });
    for (const { id, decisions } of runs.filter((run) => !only || run.id === only)) {
      const version = `${id} ${decisions}`;
      if (serving.has(id) || awakeMs() - (refusedAt.get(version) ?? -RETRY_MS) < RETRY_MS) continue;
      const work = serveRun(session, id).then((served) => served || refusedAt.set(version, awakeMs()));
      serving.set(
        id,
        work.finally(() => serving.delete(id)),
      );
    }
  }
  log("info", "draining");
  await Promise.all(serving.values());
}

async function work({ run, mapPath = [], metrics }: WorkerOptions, log: Log): Promise<void> {
  const map = pathMap(mapPath);
  try {
    installSdk({ metrics, log: (entry) => logSdkEntry(log, entry) });
  } catch (error) {
    throw new InputError(
      `Cannot serve metrics at ${metrics}: ${messageOf(error)}\nGive --metrics a free address, such as 127.0.0.1:9464.`,
    );
  }
  await withStore(async (store) => {
    if (run) await getRun(store, run);
    await withTemporal(
      (line) => log("warn", line),
      (temporal) =>
        Promise.race([serveAll({ store, temporal, map, log, signal: interruptible() }, run), temporal.lost]),
    );
  });
}

export async function worker(options: WorkerOptions): Promise<number> {
  const log = createLog(options.logFormat);
  // Node's warnings and this worker's final error go through the log too, so that each line has its format.
  process.removeAllListeners("warning").on("warning", ({ message }) => log("warn", message));
  try {
    await work(options, log);
    return EXIT.done;
  } catch (error) {
    if (options.logFormat === "text") throw error;
    log("error", messageOf(error));
    return error instanceof InputError ? EXIT.badInput : EXIT.failed;
  }
}
