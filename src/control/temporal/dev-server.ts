import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnWatched } from "../../core/child-watchdog.js";
import { isAlive } from "../../core/processes.js";
import { type ServerState, serverFile } from "./server-state.js";

export const LOOPBACK = "127.0.0.1";

const SETTINGS = {
  // So that the longer retention, set once the server is up, is known before any workflow closes.
  "system.namespaceCacheRefreshInterval": '"1s"',
  "frontend.enableServerVersionCheck": "false",
  // One worker or a few poll each queue; more partitions only leave tasks waiting where nobody polls.
  "matching.numTaskqueueReadPartitions": "1",
  "matching.numTaskqueueWritePartitions": "1",
  // At the default of 20, each step of a workflow waits up to 50 ms for the server to read its own queue.
  "history.transferProcessorMaxPollRPS": "1000",
  // By default a round that took under a second waits a whole one before the next history begins.
  "history.workflowIdReuseMinimalInterval": '"0s"',
  // The worker that schedules an activity may begin it at once, with no task queue between.
  "system.enableActivityEagerExecution": "true",
};

export function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Listening is not enough: a server that will fail to start listens once, to try its port. gRPC speaks first. */
export function isServing(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK).setTimeout(1_000);
  return new Promise<boolean>((resolve) => {
    socket.on("data", () => resolve(true));
    for (const event of ["error", "close", "timeout"]) socket.on(event, () => resolve(false));
  }).finally(() => socket.destroy());
}

/** `wanted` if it is free, so that attached commands and printed links outlast a restart; otherwise any. */
export async function freePort(wanted = 0): Promise<number> {
  const probe = createServer().listen(wanted, LOOPBACK);
  try {
    await once(probe, "listening");
  } catch (error) {
    if (wanted === 0) throw error;
    return freePort();
  }
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Ends a server whose supervisor was killed: two servers on one file stall with no error. */
export async function endOrphan({ serverPid, port }: ServerState): Promise<void> {
  // The id may have passed to another program, so only a process that also holds the server's port is ended.
  for (let polls = 0; polls < 60 && serverPid !== null && isAlive(serverPid); polls++) {
    if (await isListening(port)) process.kill(serverPid, "SIGKILL");
    await sleep(50);
  }
}

/**
 * The command that runs the server's program. At each start, the server reads and hashes the file of its own process,
 * which is 590 MB and five sixths of its start-up. Where that file names a loader, it can be the loader's instead.
 */
export async function serverCommand(binary: string): Promise<[string, ...string[]]> {
  const header = await buffer(createReadStream(binary, { end: 4_095 })).catch(() => Buffer.of());
  const loader = /^\x7fELF.*?(\/[\w./-]*\/ld-linux[\w-]*\.so\.\d)\0/s.exec(header.toString("latin1"))?.[1];
  return loader ? [loader, binary] : [binary];
}

export function spawnServer(
  [program, ...args]: [string, ...string[]],
  home: string,
  { port, uiPort }: ServerState,
): ChildProcess {
  const flags = [
    ["--db-filename", serverFile(home, "db")],
    ["--ip", LOOPBACK, "--port", String(port), "--ui-port", String(uiPort)],
    ["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=NORMAL"],
    ["--log-level", "error"],
    ...Object.entries(SETTINGS).map(([name, value]) => ["--dynamic-config-value", `${name}=${value}`]),
  ];
  const server = spawnWatched(program, [...args, "server", "start-dev", ...flags.flat()], {
    env: process.env,
  });
  server.stdout.resume();
  server.stderr.pipe(process.stderr);
  return server;
}
