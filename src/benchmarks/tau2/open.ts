import { availableParallelism } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { JSONRPCErrorException } from "json-rpc-2.0";
import type { Benchmark, Episode, Host } from "../../core/benchmark.js";
import { InputError, messageOf, SetupError } from "../../core/errors.js";
import type { Experiment } from "../../core/experiment.js";
import { HoldError } from "../../core/hold.js";
import { ensurePackagedEngine } from "../python/environment.js";
import { Bridge, BridgeLost } from "./bridge.js";
import { fingerprint } from "./fingerprint.js";
import { identifiersIn } from "./identifiers.js";
import { type Interpreter, ownInterpreter, REFERENCE_ADVICE } from "./interpreter.js";
import { type DataLocation, locateData } from "./locate.js";
import { IDLE_PLAYERS, type Players, play } from "./play.js";
import { Pool } from "./pool.js";
import { ERROR_CODES, type Loaded, loaded } from "./protocol.js";
import { NATIVE_JUDGE, type Tau2Source } from "./published.js";
import { fetchMissing } from "./survey.js";
import { readTasks } from "./tasks.js";

const DEFAULT_HANG_SECONDS = 30;
const LOAD_MS = 180_000;
const LAUNCHES = 3;

export async function openTau2(experiment: Experiment, source: Tau2Source, host: Host): Promise<Benchmark> {
  const hangMs = hangSeconds() * 1000;
  const data = locateData(source);
  const own = ownInterpreter(source, data);
  await fetchMissing(data, host);
  const interpreter = own ?? { path: await ensurePackagedEngine(host.log), origin: "the packaged engine" };
  const fastPath = source.fastPath && host.purpose !== "replay";
  const files = fingerprint(data.files);
  const { bridge: first, domain } = await launch(interpreter, data, fastPath);

  async function launchAnother(): Promise<Bridge> {
    try {
      const another = await launch(interpreter, data, fastPath);
      if (isDeepStrictEqual(another.domain.engine, domain.engine)) return another.bridge;
      await another.bridge.close();
      throw new Error(
        `The engine has changed from ${domain.engine.version} to ${another.domain.engine.version}.`,
      );
    } catch (error) {
      files.check();
      const wayOut = "Fix the engine and run `pawl resume <run>`.";
      throw new HoldError({ cause: "engine_failed", scope: "run", message: messageOf(error), wayOut });
    }
  }

  const { seed, taskTimeoutSeconds } = experiment.benchmark;
  const pool = new Pool({
    first,
    launch: launchAnother,
    hangMs,
    taskTimeoutMs: taskTimeoutSeconds === null ? null : taskTimeoutSeconds * 1000,
    ...shape(experiment.run.concurrency, fastPath && !domain.engine.version.includes("modified")),
  });

  async function playWith(players: Players, { key, taskId, trial }: Episode) {
    const opening = { task: taskId, trial, seed, maxSteps: experiment.agent.maxSteps };
    files.check();
    // Again afterwards: without the fast path, the engine reads the files in each episode.
    return pool.withSeat(key, (seat) => play(seat, domain, opening, players)).finally(files.check);
  }

  return {
    provenance: {
      benchmark: `tau2/${source.domain}`,
      engine: domain.engine,
      data: files.digests,
      modifiedData: files.modified,
      nativeJudge: NATIVE_JUDGE,
    },
    defaultInstruction: domain.instruction,
    worlds: "sandbox",
    play: (episode) => playWith(episode, episode),
    playIdle: (episode) => playWith(IDLE_PLAYERS, episode),
    async identifiers(taskIds) {
      files.check();
      const wanted = new Set(taskIds);
      const tasks = readTasks(data.folder).filter((task) => wanted.has(task.id));
      return identifiersIn(tasks, domain.policy + JSON.stringify(domain.tools));
    },
    close: () => pool.close(),
  };
}

/**
 * On the fast path one bridge keeps up with all that a Node process can ask of it. Without it, an episode
 * is most of a second of Python, so more cores help and more threads only take memory.
 */
function shape(concurrency: number, fast: boolean): { processes: number; width: number } {
  const cores = availableParallelism();
  return fast
    ? { processes: concurrency > 16 && cores > 2 ? 2 : 1, width: 16 }
    : { processes: Math.min(concurrency, cores, 4), width: 1 };
}

async function launch(
  interpreter: Interpreter,
  data: DataLocation,
  fastPath: boolean,
): Promise<{ bridge: Bridge; domain: Loaded }> {
  const params = { domain: data.domain, folder: data.folder, guidelines: data.guidelines, fastPath };
  for (let launches = 1; ; launches++) {
    const bridge = new Bridge(interpreter.path);
    try {
      return { bridge, domain: loaded.parse(await bridge.request("load", params, LOAD_MS)) };
    } catch (error) {
      await bridge.close();
      if (error instanceof BridgeLost && !error.hung && launches < LAUNCHES) continue;
      throw launchError(error, interpreter, data);
    }
  }
}

function launchError(error: unknown, { path, origin }: Interpreter, data: DataLocation): Error {
  const code = error instanceof JSONRPCErrorException ? error.code : null;
  if (code === ERROR_CODES.unreadableData) {
    return new InputError(`The τ² engine cannot load ${data.folder}.\n${messageOf(error).slice(0, 1_000)}`);
  }
  if (code === ERROR_CODES.wrongEngine) {
    return new InputError(`${origin}: ${path} ${messageOf(error)}.\n${REFERENCE_ADVICE}`);
  }
  return new SetupError(
    `${origin}: ${path} could not run τ²-bench, which needs Python 3.10 or later.\n${messageOf(error)}`,
  );
}

function hangSeconds(): number {
  const given = process.env.PAWL_BRIDGE_TIMEOUT;
  const seconds = given ? Number(given) : DEFAULT_HANG_SECONDS;
  if (seconds > 0 && Number.isFinite(seconds)) return seconds;
  throw new InputError(`PAWL_BRIDGE_TIMEOUT is "${given}". It must be a number of seconds above 0.`);
}
