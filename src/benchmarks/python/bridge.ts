import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { join } from "node:path";
import { isJSONRPCResponse, JSONRPCClient } from "json-rpc-2.0";
import { awakeMs } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { type Line, linesOf } from "../../core/lines.js";
import { cacheDir, packagePath } from "../../core/paths.js";

/** All that the bridge inherits. Any other variable could be a key. PAWL_HOME only shows whose process it is. */
const INHERITED =
  /^(PAWL_HOME|PATH|HOME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|TE?MP|TMPDIR|(DY)?LD_LIBRARY_PATH|PYTHON(PATH|HOME)|PYENV_(ROOT|VERSION))$/i;
const WATCH_MS = 250;
const KEPT_OUTPUT_CHARS = 3_000;
const LONGEST_LINE_BYTES = 64_000_000;

/** The process is gone. `blamed` marks the requests that it was working on, one of which may be why. */
export class BridgeLost extends Error {
  override readonly name = "BridgeLost";

  constructor(
    message: string,
    readonly hung: boolean,
    readonly blamed: boolean,
  ) {
    super(message);
  }
}

/** One Python process. A request that outlasts its limit kills it. */
export class Bridge {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #client: JSONRPCClient;
  readonly #open = new Set<{ limitMs: number; since: number; overdue: boolean }>();
  readonly #exited: Promise<void>;
  #lost: { message: string; hung: boolean } | null = null;
  #hungForMs: number | null = null;
  #output = "";

  constructor(python: string, module: string) {
    this.#child = spawn(python, ["-X", "utf8", "-m", "pawl_bridge", module], {
      cwd: packagePath("bridge"),
      env: environment(),
      windowsHide: true,
    });
    const { stdin, stdout, stderr } = this.#child;
    this.#client = new JSONRPCClient((request) => {
      // Waking Python costs more than a request does, so those of one turn of the event loop go together.
      if (!stdin.writableCorked) {
        stdin.cork();
        setImmediate(() => stdin.uncork());
      }
      stdin.write(`${JSON.stringify(request)}\n`);
    });
    // A write to a dead process is reported by its exit.
    stdin.on("error", () => {});
    linesOf(stdout, LONGEST_LINE_BYTES).on("data", (line: Line) => {
      if (line) this.#receive(typeof line === "string" ? line : line.text);
    });
    stderr.setEncoding("utf8").on("data", (text: string) => this.#keep(text));
    const watch = setInterval(() => this.#killIfHung(), WATCH_MS).unref();
    this.#exited = new Promise<string>((resolve) => {
      const ended = (code: number | null, signal: string | null) =>
        resolve(signal ? `was killed by ${signal}` : `exited with status ${code}`);
      this.#child.on("error", (error) => resolve(`could not start: ${messageOf(error)}`));
      this.#child.on("close", ended);
      // Waits briefly for its last output, since a process that it started may keep the pipes open.
      this.#child.on("exit", (code, signal) => setTimeout(ended, WATCH_MS, code, signal).unref());
    }).then((how) => {
      clearInterval(watch);
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      const what = this.#hungForMs === null ? how : `gave no answer for ${this.#hungForMs / 1000} s`;
      this.#lost = { message: `Python ${what}.\n${this.#output}`.trim(), hung: this.#hungForMs !== null };
      this.#client.rejectAllPendingRequests(what);
    });
  }

  get alive(): boolean {
    return this.#lost === null;
  }

  /** Rejects with `BridgeLost`, or with a `JSONRPCErrorException` for an error that Python caught. */
  async request(method: string, params: object, limitMs: number): Promise<unknown> {
    this.#throwIfLost(false);
    const open = { limitMs, since: awakeMs(), overdue: false };
    this.#open.add(open);
    try {
      return await this.#client.request(method, params);
    } catch (error) {
      this.#throwIfLost(true);
      throw error;
    } finally {
      this.#open.delete(open);
    }
  }

  notify(method: string, params: object): void {
    if (this.alive) this.#client.notify(method, params);
  }

  /** It holds nothing that needs saving. */
  close(): Promise<void> {
    this.#child.kill("SIGKILL");
    return this.#exited;
  }

  #throwIfLost(blamed: boolean): void {
    if (this.#lost) throw new BridgeLost(this.#lost.message, this.#lost.hung, blamed);
  }

  #killIfHung(): void {
    for (const open of this.#open) {
      // Seen overdue twice, so that an answer which came while this process was busy is read first.
      if (open.overdue) {
        this.#hungForMs ??= open.limitMs;
        void this.close();
      }
      open.overdue = awakeMs() - open.since > open.limitMs;
    }
  }

  #receive(line: string): void {
    try {
      const message: unknown = JSON.parse(line);
      if (isJSONRPCResponse(message)) {
        this.#client.receive(message);
        return;
      }
    } catch {
      // Any other line is kept with the rest of the output, in case it explains a failure.
    }
    this.#keep(`${line}\n`);
  }

  #keep(text: string): void {
    this.#output = (this.#output + text).slice(-KEPT_OUTPUT_CHARS);
  }
}

function environment(): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    PYTHONHASHSEED: "0",
    // Neither Pawl's folder nor the user's checkout need be writable.
    PYTHONPYCACHEPREFIX: join(cacheDir(), "python", "bytecode"),
    // glibc would give each thread a heap of its own.
    MALLOC_ARENA_MAX: "2",
  };
}
