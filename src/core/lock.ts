import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { codeOf } from "./errors.js";

// Held here so that garbage collection cannot release a lock.
const held = new Set<Database.Database>();

/**
 * Takes a lock between processes and returns its release, or null if another has it. SQLite's file lock
 * is the operating system's: it ends with its holder and, unlike a lock that goes stale, outlasts a sleep.
 */
export function tryLock(file: string): (() => void) | null {
  mkdirSync(dirname(file), { recursive: true });
  const database = new Database(file, { timeout: 0 });
  try {
    database.exec("pragma journal_mode = memory; begin exclusive");
  } catch (error) {
    database.close();
    if (codeOf(error) === "SQLITE_BUSY") return null;
    throw error;
  }
  held.add(database);
  return () => void held.delete(database.close());
}

/** Runs `work` once no other process holds the lock. */
export async function withLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  let release = tryLock(file);
  while (!release) {
    await sleep(50 + Math.random() * 100);
    release = tryLock(file);
  }
  try {
    return await work();
  } finally {
    release();
  }
}
