// The process that supervises one PAWL_HOME's Temporal server: node server-supervisor.js <home> <temporal binary>.
// It starts the server again if it dies, and ends it when the last command has left or been killed.
import type { ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import writeFileAtomic from "write-file-atomic";
import { sleepAwake } from "../../core/clock.js";
import { tryLock } from "../../core/lock.js";
import { endOrphan, freePort, isServing, serverCommand, spawnServer } from "./dev-server.js";
import { readServerState, type ServerState, serverFile } from "./server-state.js";

const FIRST_COMMAND_MS = 3_000;
const MOST_FAILED_STARTS = 5;

const [home = "", binary = ""] = process.argv.slice(2);
if (!tryLock(serverFile(home, "lock"))) process.exit(0);

const earlier = readServerState(home);
if (earlier) await endOrphan(earlier);
const command = await serverCommand(binary);
const name = `pawl-${randomBytes(6).toString("hex")}`;
const state: ServerState = {
  socket: process.platform === "win32" ? `\\\\.\\pipe\\${name}` : join(tmpdir(), `${name}.sock`),
  supervisorPid: process.pid,
  serverPid: null,
  port: await freePort(earlier?.port),
  uiPort: await freePort(earlier?.uiPort),
};
if (earlier && process.platform !== "win32") rmSync(earlier.socket, { force: true });

const commands = new Set<Socket>();
let server: ChildProcess | undefined;
let ending = false;

function save(serverPid: number | null): void {
  writeFileAtomic.sync(serverFile(home, "json"), JSON.stringify({ ...state, serverPid }), { fsync: false });
}

function isRunning(child: ChildProcess | undefined): child is ChildProcess {
  return child?.pid !== undefined && child.exitCode === null && child.signalCode === null;
}

/** The server makes its tables only in a file that is not there, so it cannot use one that it half made. */
function discardHalfMadeDatabase(): void {
  const [database, marker] = [serverFile(home, "db"), serverFile(home, "new")];
  if (existsSync(database) && !existsSync(marker)) return;
  writeFileSync(marker, "");
  for (const suffix of ["", "-wal", "-shm", "-journal"]) rmSync(database + suffix, { force: true });
}

/** The server's database survives a kill, which is at once; its own shutdown waits for every long poll. */
async function end(status: number): Promise<void> {
  if (ending) return;
  ending = true;
  listener.close();
  if (isRunning(server) && server.kill("SIGKILL")) await once(server, "close");
  try {
    save(null);
  } finally {
    process.exit(status);
  }
}

// The last command's socket stays open until this process is gone, so that it can wait for that.
const listener = createServer({ allowHalfOpen: true }, (socket) => {
  const leave = (): void => {
    if (!commands.delete(socket)) return;
    if (commands.size > 0) socket.destroy();
    else void end(0);
  };
  commands.add(socket.on("end", leave).on("error", leave).resume());
}).listen(state.socket);

process.on("SIGTERM", () => void end(0));
void sleepAwake(FIRST_COMMAND_MS).then(() => (commands.size === 0 ? end(0) : undefined));

for (let failedStarts = 0; !ending && failedStarts < MOST_FAILED_STARTS; ) {
  discardHalfMadeDatabase();
  // A version manager's shim may need to find its own file.
  server = spawnServer(failedStarts === 0 ? command : [binary], home, state);
  const exited = once(server, "exit").catch((error) => console.error(error));
  save(server.pid ?? null);
  while (isRunning(server) && !(await isServing(state.port))) await sleep(15);
  if (isRunning(server)) rmSync(serverFile(home, "new"), { force: true });
  failedStarts = isRunning(server) ? 0 : failedStarts + 1;
  await exited;
  if (failedStarts > 0) await sleep(200);
}
await end(1);
