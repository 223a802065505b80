import { type ChildProcess, spawnSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "./errors.js";

/** Spawn with this as `detached`, and the child leads a process group. On Windows it would open a console. */
export const OWN_GROUP = process.platform !== "win32";

function onLinux(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** Where this process's id means something. Two containers can share a host name but not their ids. */
export const HOST = `${hostname()} ${onLinux(() => readlinkSync("/proc/self/ns/pid"))}`.trim();

/** Whether a process of this host exists, if only suspended. One that its parent has not reaped is dead. */
export function isAlive(pid: number): boolean {
  if (pid === process.pid) return true;
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
  return !/\) Z [^)]*$/.test(onLinux(() => readFileSync(`/proc/${pid}/stat`, "utf8")));
}

/** Signals a child that leads its own group, with every process that it started. */
export function signalGroup(child: ChildProcess, signal: NodeJS.Signals): void {
  if (child.pid === undefined) return;
  try {
    if (OWN_GROUP) process.kill(-child.pid, signal);
    else if (child.exitCode === null) spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
  } catch {
    // It has already gone.
  }
}
