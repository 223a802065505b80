import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import spawn from "cross-spawn";
import { OWN_GROUP, signalGroup } from "./processes.js";

const GRACE_SECONDS = 1;

export interface WatchOptions {
  cwd?: string;
  /** The child's whole environment. There is no default, because Pawl's own holds the models' keys. */
  env: NodeJS.ProcessEnv;
  /** If Pawl dies, the child gets the time that `stopChild` gives it. Default: it is killed at once. */
  graceful?: boolean;
  /** The processes that the child started may go on after it exits. Default: they are killed. */
  keepChildren?: boolean;
}

/** A shell that becomes the command, but only once its watchdog is there. The command is never parsed. */
function spawnGated(command: string, args: string[], { cwd, env }: WatchOptions): ChildProcess {
  // A shell drops a variable with a name such as `a.b`, so `env` sets those again.
  const odd = Object.entries(env).filter(([name]) => !/^[A-Za-z_]\w*$/.test(name));
  const carriers = Object.fromEntries(odd.map((pair, index) => [`PAWL_ENV_${index}`, pair.join("=")]));
  const restore =
    odd.length > 0 ? ["/usr/bin/env", ...Object.keys(carriers).map((name) => `"$${name}"`)] : [];
  const script = `command -v -- "$1" >/dev/null || { printf 'There is no program named %s.\\n' "$1" >&2; exit 127; }
    read -r _ <&3 && exec ${restore.join(" ")} "$@" 3<&-`;
  return spawn("/bin/sh", ["-c", script, "pawl", command, ...args], {
    cwd,
    env: { ...env, ...carriers },
    stdio: ["pipe", "pipe", "pipe", "pipe"],
    detached: true,
  });
}

/** The watchdog reads a pipe from this process, which closes however this process ends. */
function watch(child: ChildProcess, { graceful, keepChildren }: WatchOptions): void {
  const kill = (signal: string): string => `kill -s ${signal} -- -${child.pid}`;
  const grace = graceful ? `sleep ${GRACE_SECONDS}; ${kill("TERM")} && sleep ${GRACE_SECONDS} &&` : "";
  const watchdog = spawn("/bin/sh", ["-c", `read -r _; ${grace} ${kill("KILL")}`, "pawl-child-watchdog"], {
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const gate = (child.stdio[3] as Writable).on("error", () => {});
  watchdog.on("spawn", () => gate.end("\n")).on("error", () => gate.end());
  child.on(keepChildren ? "close" : "exit", () => watchdog.kill("SIGKILL"));
}

/**
 * Starts a program that ends, with all that it started, when this process does, even by SIGKILL.
 * It leads its own process group, so Ctrl-C does not reach it and `signalGroup` reaches its children.
 */
export function spawnWatched(
  command: string,
  args: string[],
  options: WatchOptions,
): ChildProcessWithoutNullStreams {
  // On Windows, Node's job object is the watchdog.
  const child = OWN_GROUP
    ? spawnGated(command, args, options)
    : spawn(command, args, { cwd: options.cwd, env: options.env, windowsHide: true });
  if (OWN_GROUP && child.pid !== undefined) watch(child, options);
  if (!options.keepChildren) child.on("exit", () => signalGroup(child, "SIGKILL"));
  // A program need not read its input.
  child.stdin?.on("error", () => {});
  return child as ChildProcessWithoutNullStreams;
}

/** Closes a child's input and waits for it to exit. One that does not gets SIGTERM, and then SIGKILL. */
export async function stopChild(child: ChildProcess): Promise<void> {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  child.stdin?.end();
  const timers = [
    setTimeout(signalGroup, 1_000 * GRACE_SECONDS, child, "SIGTERM"),
    setTimeout(signalGroup, 2_000 * GRACE_SECONDS, child, "SIGKILL"),
  ];
  await once(child, "exit").finally(() => timers.forEach(clearTimeout));
}
