import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadCases } from "../../src/cli/demo/tau2-cases.js";
import { tau2Script } from "../../src/cli/demo/tau2-models.js";
import { codeOf } from "../../src/core/errors.js";
import type { Result } from "../../src/results/result.js";
import { type Ended, Sandbox, type Started, until } from "../support/pawl.js";
import { scriptedTau2, V101_DATA } from "../support/tau2.js";
import { Gate } from "./gate.js";
import { Ledger } from "./ledger.js";
import { judgeEveryTask, stage } from "./staging.js";
import { type StoredStep, StoreView } from "./store-view.js";
import { keysOf, type Variant } from "./variants.js";

export const RUN = "r";
export const ROUNDS = 2;

const ROLE_VARIABLES = ["AGENT", "WORKER", "USER_SIMULATOR", "JUDGE"].map((role) => `FLASHRSI_${role}`);
const COMMANDS = {
  bridge: /-m pawl_bridge/,
  supervisor: /server-supervisor\.js/,
  server: /server start-dev/,
  any: /./,
};
export type Part = keyof typeof COMMANDS;

export interface Setting {
  /** `worker` leaves the run to `pawl worker`. Default: `pawl run` and `pawl resume` do the work. */
  host?: "worker";
  variant?: Variant;
  /** Dotted keys laid over the experiment. */
  set?: Record<string, unknown>;
  env?: Record<string, string>;
}

/** A process that serves the run. */
export type Host = Started & { key: string; startedAt: number; outcome?: Ended };

/** A run to inject faults into: its sandbox, its endpoint, and the processes that serve it. */
export class TestRun {
  readonly sandbox = new Sandbox();
  readonly store = new StoreView(this.sandbox.home);
  readonly output = join(this.sandbox.home, "runs", RUN);
  readonly staged = stage(join(this.sandbox.folder, "staged"));
  readonly ledger: Ledger;
  gate!: Gate;
  hosts: Host[] = [];
  /** The hosts that were started after a fault had ended the one before. */
  readonly resumed: Host[] = [];
  /** What the faults were meant to change. */
  readonly changed = { restarted: [] as string[], unscored: [] as string[] };
  readonly secondsToStop: number[] = [];
  readonly cleanUps: (() => unknown)[] = [];
  #started = 0;

  constructor(
    readonly setting: Setting,
    readonly undisturbed: readonly StoredStep[],
    /** Seeded, from 0 up to 1. */
    readonly random: () => number,
  ) {
    this.ledger = new Ledger(this.store, undisturbed);
  }

  async begin(): Promise<void> {
    const { variant } = this.setting;
    const scripted = await scriptedTau2({
      folder: this.sandbox.folder,
      ...(V101_DATA && { data: V101_DATA }),
      set: {
        // In the home, so that one full disk holds both.
        "run.output_dir": join(this.output, ".."),
        "benchmark.split_counts": { train: 4, dev: 0, test: 4 },
        "algorithm.max_steps": ROUNDS,
        ...(variant && (await keysOf(variant, this.cleanUps))),
        ...this.setting.set,
      },
    });
    await scripted.close();
    judgeEveryTask(scripted.dataPath);
    this.gate = new Gate(tau2Script(loadCases(scripted.dataPath)), this.ledger, variant);
    await this.gate.listen();
    const run = ["run", "--config", scripted.config, "--run-id", RUN, "--json"];
    if (this.setting.host !== "worker") return void this.hosts.push(this.start(run));
    await this.start([...run, "--no-worker"]).ended;
    this.serve();
  }

  start(args: string[]): Host {
    const key = `sk-process-${this.#started++}-of-the-suite`;
    const roles = ROLE_VARIABLES.flatMap((role) => [
      [`${role}_API_KEY`, key],
      [`${role}_BASE_URL`, this.gate.url],
    ]);
    const env = { ...Object.fromEntries(roles), ...this.staged.env, ...this.setting.env, PAWL_DEBUG: "" };
    const host: Host = { startedAt: performance.now(), key, ...this.sandbox.start(args, env) };
    void host.ended.then((outcome) => Object.assign(host, { outcome }));
    return host;
  }

  /** Starts one more process that serves the run. */
  serve(): Host {
    const host = this.start(this.setting.host === "worker" ? ["worker"] : ["resume", RUN, "--json"]);
    this.hosts.push(host);
    return host;
  }

  resume(): void {
    this.resumed.push(this.serve());
  }

  /** Waits for the hosts to end, and for the last of their requests to be read. */
  async ended(): Promise<Ended[]> {
    const hosts = this.hosts.splice(0);
    await until("Pawl to exit", () => hosts.every((host) => host.outcome));
    await sleep(50);
    await sleep(0);
    this.gate.close();
    this.gate.take();
    return Promise.all(hosts.map((host) => host.ended));
  }

  /** Signals this sandbox's processes of these kinds, and returns how many there were. */
  signal(signal: NodeJS.Signals, ...parts: Part[]): number {
    const pids = this.pids(...parts);
    for (const pid of pids) {
      try {
        process.kill(pid, signal);
      } catch (error) {
        if (codeOf(error) !== "ESRCH") throw error;
      }
    }
    return pids.length;
  }

  signalHosts(signal: NodeJS.Signals): void {
    for (const { child } of this.hosts) child.kill(signal);
  }

  pids(...parts: Part[]): number[] {
    const ours = this.sandbox.processes();
    return ours.filter(({ command }) => parts.some((p) => COMMANDS[p].test(command))).map(({ pid }) => pid);
  }

  /** As `until`, but fails at once, with Pawl's words, if a host has failed. */
  waitFor<T>(what: string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
    return until(what, () => {
      const failed = this.hosts.find(({ outcome }) => outcome && outcome.status !== 0)?.outcome;
      if (failed)
        throw new Error(`Waiting for ${what}, Pawl exited with ${failed.status}:\n${failed.stderr}`);
      return look();
    });
  }

  async leftNoProcess(): Promise<void> {
    await until("", () => this.pids("any").length === 0, 30_000).catch(() => {
      throw new Error(`Left running: ${JSON.stringify(this.sandbox.processes())}`);
    });
  }

  /** Lets the run end, and returns the result that it prints. */
  async finish(): Promise<Result> {
    this.gate.open();
    await this.waitFor("the run to end", () =>
      this.store.has("select 1 from runs where state = 'completed'"),
    );
    if (this.setting.host === "worker") {
      await this.waitFor("the worker", () => this.hosts.every((host) => host.stderr().includes("ready")));
      this.signalHosts("SIGTERM");
      await this.ended();
      this.hosts.push(this.start(["resume", RUN, "--json"]));
    }
    const ended = await this.ended();
    const failed = ended.find(({ status }) => status !== 0);
    if (failed) throw new Error(`The run ended with ${failed.status}:\n${failed.stderr}`);
    await this.leftNoProcess();
    return JSON.parse(ended[0]?.stdout ?? "");
  }

  async close(): Promise<void> {
    this.signal("SIGKILL", "any");
    await this.gate?.goDown();
    for (const cleanUp of this.cleanUps) await cleanUp();
    await this.sandbox.close();
  }
}
