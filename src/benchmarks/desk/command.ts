import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { packagePath } from "../../core/paths.js";
import { OWN_GROUP, signalGroup } from "../../core/processes.js";
import type { Fields } from "./json.js";

/** `node` means the Node that runs Pawl, which its native modules were built for. */
export function programFor(command: string): string {
  return command === "node" ? process.execPath : command;
}

/**
 * Runs a program with no shell, with `input` as JSON on its stdin. Throws if it did not run to its end.
 * A write that Pawl has given up on must not go on, so its children end with it, and it ends with Pawl.
 */
export async function runCommand(
  command: string,
  args: string[],
  options: {
    input: Fields;
    folder: string;
    env: Record<string, string>;
    seconds: number;
    signal: AbortSignal;
  },
): Promise<{ status: number; stdout: string; stderr: string }> {
  const late = AbortSignal.timeout(options.seconds * 1000);
  const tether = packagePath("dist/benchmarks/desk/command-tether.js");
  const child = spawn(process.execPath, [tether, programFor(command), ...args], {
    stdio: ["pipe", "pipe", "pipe", "ipc"],
    cwd: options.folder,
    // Not the whole environment, which holds the models' keys.
    env: { ...getDefaultEnvironment(), ...options.env },
    signal: AbortSignal.any([late, options.signal]),
    killSignal: "SIGKILL",
    detached: OWN_GROUP,
    windowsHide: true,
  });
  // A command need not read its input.
  child.stdin?.on("error", () => {}).end(JSON.stringify(options.input));
  const output = Promise.all([child.stdout, child.stderr].map((stream) => (stream ? text(stream) : "")));
  const tooLate = once(late, "abort").then(() => Promise.reject(late.reason));
  try {
    const finished = Promise.all([once(child, "exit"), output]);
    const [[status, signal], [stdout = "", stderr = ""]] = await Promise.race([finished, tooLate]);
    if (status === null) throw new Error(`It was ended by ${signal}.`);
    return { status, stdout, stderr };
  } catch (error) {
    signalGroup(child, "SIGKILL");
    // A child that left the group may hold these open.
    child.stdout?.destroy();
    child.stderr?.destroy();
    throw late.aborted ? new Error(`It did not finish in ${options.seconds} s.`) : error;
  }
}
