import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openStore } from "../../src/store/open.js";
import type { Store } from "../../src/store/tables.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export interface Ended {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface Started {
  child: ChildProcess;
  ended: Promise<Ended>;
  stderr(): string;
  stdout(): string;
}

export type Env = Record<string, string | undefined>;

/** A folder with its own PAWL_HOME, in which the built CLI runs. Close it when the test ends. */
export class Sandbox {
  readonly folder = mkdtempSync(join(tmpdir(), "pawl-test-"));
  readonly home = join(this.folder, "home");
  readonly #children = new Set<ChildProcess>();

  constructor(readonly env: Env = {}) {}

  /** This process's environment, with the sandbox's home in place of the user's own models and cluster. */
  environment(env: Env = {}): Env {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(FLASHRSI_|TEMPORAL_|PAWL_DATABASE_URL)/.test(name),
    );
    return { ...Object.fromEntries(inherited), PAWL_HOME: this.home, ...this.env, ...env };
  }

  start(args: string[], env: Env = {}): Started {
    const child = spawn(process.execPath, [join(ROOT, "bin", "pawl.js"), ...args], {
      cwd: this.folder,
      env: this.environment(env),
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.#children.add(child);
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        output[stream] += text;
      });
    }
    const ended = new Promise<Ended>((resolve) =>
      child.on("close", (status) => resolve({ status, ...output })),
    );
    return { child, ended, stderr: () => output.stderr, stdout: () => output.stdout };
  }

  pawl(args: string[], env: Env = {}): Promise<Ended> {
    return this.start(args, env).ended;
  }

  /** Runs a command with `--json`, which must succeed, and parses its output. */
  async json(args: string[], env: Env = {}) {
    const { status, stdout, stderr } = await this.pawl([...args, "--json"], env);
    if (status !== 0) throw new Error(`pawl ${args.join(" ")} exited with ${status}:\n${stderr}`);
    return JSON.parse(stdout);
  }

  async store<T>(use: (store: Store) => Promise<T>): Promise<T> {
    const store = await openStore({ home: this.home, url: this.env.PAWL_DATABASE_URL ?? "" });
    try {
      return await use(store);
    } finally {
      await store.destroy();
    }
  }

  /** The living processes that this sandbox's commands started, on Linux: those that name it or run in it. */
  processes(): { pid: number; command: string }[] {
    if (!existsSync("/proc")) return [];
    return readdirSync("/proc").flatMap((pid) => {
      try {
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
        const ours =
          command.includes(this.folder) || readFileSync(`/proc/${pid}/environ`, "utf8").includes(this.folder);
        return /^\d+$/.test(pid) && command && ours ? [{ pid: Number(pid), command }] : [];
      } catch {
        return [];
      }
    });
  }

  async close(): Promise<void> {
    for (const child of this.#children) child.kill("SIGKILL");
    for (let looks = 0; looks < 40 && this.processes().length > 0; looks++) await sleep(50);
    for (const { pid } of this.processes()) process.kill(pid, "SIGKILL");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Waits until `look` gives something truthy, and returns that. */
export async function until<T>(
  what: string,
  look: () => T | Promise<T>,
  ms = 120_000,
): Promise<NonNullable<T>> {
  for (const end = performance.now() + ms; performance.now() < end; await sleep(25)) {
    const seen = await look();
    if (seen) return seen;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
