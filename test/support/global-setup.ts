// What the test files share, for `WarmSandbox`: one Temporal server, and processes that have loaded the CLI.
import { type ChildProcess, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { TestProject } from "vitest/node";
import { freePort, isServing, LOOPBACK } from "../../src/control/temporal/dev-server.js";
import { temporalBinary } from "../../src/control/temporal/temporal-binary.js";
import { until } from "./pawl.js";

declare module "vitest" {
  interface ProvidedContext {
    shared: { temporal: string; address: string; socketPath: string; folder: string };
  }
}

const SETTINGS = [
  "matching.numTaskqueueReadPartitions=1",
  "matching.numTaskqueueWritePartitions=1",
  // The server would run workers of its own in each namespace, for schedules and batches.
  "worker.perNamespaceWorkerCount=0",
].flatMap((setting) => ["--dynamic-config-value", setting]);

/** Runs each posted command in a process that is idle, or in a new one. */
function commandServer(children: Set<ChildProcess>) {
  const idle: ChildProcess[] = [];
  return createServer(async (request, response) => {
    const command = (await json(request)) as object;
    const child =
      idle.pop() ??
      fork(new URL("command-loop.mjs", import.meta.url), { execArgv: ["--min-semi-space-size=32"] });
    children.add(child);
    const died = (status: number | null) =>
      response.end(JSON.stringify({ status, stdout: "", stderr: "The command's process died." }));
    child.once("exit", died).once("message", (ended) => {
      idle.push(child.off("exit", died));
      response.end(JSON.stringify(ended));
    });
    response.on("close", () => response.writableEnded || child.kill("SIGKILL"));
    child.send(command);
  });
}

export default async function setup(project: TestProject) {
  const [temporal, port] = [await temporalBinary(console.error), await freePort()];
  const flags = ["--headless", "--ip", LOOPBACK, "--port", String(port), ...SETTINGS];
  // Collecting garbage less often trades memory for CPU time, here and in the commands' processes.
  const env = { ...process.env, GOGC: "400" };
  const children = new Set([spawn(temporal, ["server", "start-dev", ...flags], { stdio: "ignore", env })]);
  const folder = mkdtempSync(join(tmpdir(), "pawl-shared-"));
  const socketPath = join(folder, "commands");
  const server = commandServer(children).listen(socketPath);
  process.on("exit", () => {
    for (const child of children) child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  });
  await once(server, "listening");
  await until("the shared Temporal server", () => isServing(port));
  project.provide("shared", { temporal, address: `${LOOPBACK}:${port}`, socketPath, folder });
  return () => {
    server.close();
    for (const child of children) child.kill("SIGKILL");
  };
}
