import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { open, statfs } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { awakeMs } from "../../core/clock.js";
import { codeOf, SetupError } from "../../core/errors.js";
import { packagePath } from "../../core/paths.js";
import { isServing, LOOPBACK } from "./dev-server.js";
import { readServerState, type ServerState, serverFile } from "./server-state.js";
import { temporalBinary } from "./temporal-binary.js";

const START_MS = 60_000;
const MOST_FAILED_SUPERVISORS = 3;
const LONGEST_LOG_LINE = 300;
const LEAST_FREE_BYTES = 4 * 2 ** 20;
const DISK_POLL_MS = 1_000;
/** All that the supervisor and the server are given of the environment, which holds keys. */
const PASSED_ON = /^(PATH|HOME|USER|USERPROFILE|SYSTEMROOT|TMPDIR|TEMP|TMP)$/i;
/** Go's default collects the server's small heap several times a second. The limit is soft, and bounds a large one. */
const SERVER_VARIABLES = { TEMPORAL_VERSION_CHECK_DISABLED: "1", GOGC: "300", GOMEMLIMIT: "1GiB" };

export interface EmbeddedServer {
  address: string;
  ui: string;
  flush(): Promise<void>;
  /** Rejects if the server is lost for good, or its disk is full. */
  lost: Promise<never>;
  /** Resolves once the server has ended, if no other command is attached. */
  leave(): Promise<void>;
}

function spawnSupervisor(home: string, binary: string): ChildProcess {
  const log = openSync(serverFile(home, "log"), "a");
  const passedOn = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
  const supervisor = spawn(
    process.execPath,
    [packagePath("dist/control/temporal/server-supervisor.js"), home, binary],
    {
      cwd: home,
      env: { ...Object.fromEntries(passedOn), ...SERVER_VARIABLES },
      stdio: ["ignore", log, log],
      detached: true,
      windowsHide: true,
    },
  );
  closeSync(log);
  supervisor.unref();
  return supervisor;
}

async function tryAttach(home: string): Promise<{ socket: Socket; state: ServerState } | null> {
  const state = readServerState(home);
  if (!state) return null;
  const socket = connect(state.socket)
    .on("error", () => {})
    .resume();
  while (!socket.destroyed) {
    const made = !existsSync(serverFile(home, "new"));
    if (made && !socket.connecting && (await isServing(state.port))) return { socket, state };
    await sleep(15);
  }
  return null;
}

/** On a full disk the server goes on answering, but only with errors that the SDK retries for ever. */
async function checkDiskSpace(home: string): Promise<void> {
  const disk = await statfs(home).catch(() => null);
  // Some network file systems give no size. Root may use the blocks that are kept back from others.
  if (!disk?.blocks) return;
  if ((process.getuid?.() === 0 ? disk.bfree : disk.bavail) * disk.bsize >= LEAST_FREE_BYTES) return;
  throw new SetupError(
    `The disk is full: ${home} has less than ${LEAST_FREE_BYTES / 2 ** 20} MiB left.\nMake room there. Nothing that was stored is lost.`,
  );
}

async function attach(
  home: string,
  log: (line: string) => void,
): Promise<{ socket: Socket; state: ServerState }> {
  let supervisor: ChildProcess | undefined;
  for (
    let failed = 0, deadline = Number.POSITIVE_INFINITY;
    failed < MOST_FAILED_SUPERVISORS && awakeMs() < deadline;
  ) {
    const attached = await tryAttach(home);
    if (attached) return attached;
    if (!supervisor || supervisor.exitCode !== null || supervisor.signalCode !== null) {
      if (supervisor?.exitCode) failed++;
      supervisor = spawnSupervisor(home, await temporalBinary(log));
      deadline = Math.min(deadline, awakeMs() + START_MS);
    }
    await sleep(20);
  }
  const file = serverFile(home, "log");
  const lines = readFileSync(file, "utf8").trim().split("\n").slice(-5);
  const tail = lines.map((line) => line.slice(-LONGEST_LOG_LINE)).join("\n");
  throw new SetupError(
    `The embedded Temporal server does not start. The end of ${file}:\n${tail}\n` +
      `Check that the disk has room. If ${serverFile(home, "db")} is damaged, move it away: runs go on from the store.`,
  );
}

/** The server does not flush each commit, which would slow every activity. A power cut can take its log's end. */
async function flushLog(home: string): Promise<void> {
  try {
    const log = await open(`${serverFile(home, "db")}-wal`, "r+");
    await log.datasync().finally(() => log.close());
  } catch (error) {
    // SQLite removes the log only once all of it is flushed to the database.
    if (codeOf(error) !== "ENOENT") throw error;
  }
}

/** Attaches to this home's Temporal server, and starts it if no command has. */
export async function attachEmbedded(home: string, log: (line: string) => void): Promise<EmbeddedServer> {
  mkdirSync(home, { recursive: true });
  await checkDiskSpace(home);
  const first = await attach(home, log);
  let { socket } = first;
  let leaving = false;
  const closed = (): Promise<unknown> =>
    socket.closed ? Promise.resolve() : once(socket, "close").catch(() => {});

  async function stayAttached(): Promise<never> {
    for (await closed(); !leaving; await closed()) {
      const again = await attach(home, log);
      socket = again.socket;
      if (leaving) socket.end();
      else if (again.state.port !== first.state.port)
        throw new SetupError("The embedded Temporal server lost its port.");
    }
    return new Promise(() => {});
  }

  async function watchDisk(): Promise<never> {
    while (!leaving) {
      await checkDiskSpace(home);
      await sleep(DISK_POLL_MS, undefined, { ref: false });
    }
    return new Promise(() => {});
  }

  const lost = Promise.race([stayAttached(), watchDisk()]);
  lost.catch(() => {});
  return {
    address: `${LOOPBACK}:${first.state.port}`,
    ui: `http://${LOOPBACK}:${first.state.uiPort}`,
    flush: () => flushLog(home),
    lost,
    async leave() {
      leaving = true;
      socket.end();
      await closed();
    },
  };
}
