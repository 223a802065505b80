import { once } from "node:events";
import type { Readable } from "node:stream";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { spawnWatched } from "../../core/child-watchdog.js";
import { type JsonObject, stringifyJson } from "../../core/json.js";
import { signalGroup } from "../../core/processes.js";
import { MAX_RESULT_BYTES, OverLimit } from "./wire.js";

/** `node` means the Node that runs Pawl, which its native modules were built for. */
export function programFor(command: string): string {
  return command === "node" ? process.execPath : command;
}

async function text(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > MAX_RESULT_BYTES) throw OverLimit.size();
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/**
 * Runs a program with no shell, with `input` as JSON on its stdin. Throws if it did not run to its end.
 * A write that Pawl has given up on must not go on, so its children end with it, and it ends with Pawl.
 */
export async function runCommand(
  command: string,
  args: string[],
  options: {
    input: JsonObject;
    folder: string;
    env: Record<string, string>;
    seconds: number;
    signal: AbortSignal;
  },
): Promise<{ status: number; stdout: string; stderr: string }> {
  const late = AbortSignal.timeout(options.seconds * 1000);
  options.signal.throwIfAborted();
  const child = spawnWatched(programFor(command), args, {
    cwd: options.folder,
    env: { ...getDefaultEnvironment(), ...options.env },
    // Set-up may start a service for its world.
    keepChildren: true,
  });
  child.stdin.end(stringifyJson(options.input));
  const signal = AbortSignal.any([late, options.signal]);
  try {
    const finished = [once(child, "close", { signal }), text(child.stdout), text(child.stderr)] as const;
    const [[status, endedBy], stdout, stderr] = await Promise.all(finished);
    if (status === null) throw new Error(`It was ended by ${endedBy}.`);
    return { status, stdout, stderr };
  } catch (error) {
    signalGroup(child, "SIGKILL");
    // A child that left the group may hold these open.
    child.stdout.destroy();
    child.stderr.destroy();
    throw late.aborted ? new Error(`It did not finish in ${options.seconds} s.`) : error;
  }
}
