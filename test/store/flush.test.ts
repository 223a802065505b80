import { mkdtempSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as turn } from "node:timers/promises";
import Database from "better-sqlite3";
import fc from "fast-check";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { findEpisode, listEpisodes, markBegun } from "../../src/store/episodes.js";
import { addStep, claimJournal, releaseClaim, underClaim } from "../../src/store/journals.js";
import { openStore } from "../../src/store/open.js";
import { shared } from "../../src/store/sqlite.js";
import type { StepKind } from "../../src/store/tables.js";
import { inTransaction } from "../../src/store/transactions.js";
import { addUsage, listUsage, reservation } from "../../src/store/usage.js";
import { storeRun, temporaryStore } from "../result/stored-run.js";

test("a write waits for a flush that began after it, and is told if that one failed", async () => {
  const steps = fc.array(fc.constantFrom("write", "turn", "flushed", "failed"), { maxLength: 40 });
  const property = fc.asyncProperty(steps, async (script) => {
    let [written, onDisk] = [0, 0];
    const underWay: ((ok: boolean) => void)[] = [];
    const failedAt: number[] = [];
    const flush = shared(() => {
      const covers = written;
      return new Promise((resolve, reject) =>
        underWay.push((ok) => {
          if (ok) onDisk = covers;
          else failedAt.push(covers);
          return ok ? resolve() : reject(new Error("EIO"));
        }),
      );
    });
    const truthful: Promise<boolean>[] = [];
    for (const step of [...script, "turn", "turn", "flushed", "turn", "turn", "flushed"]) {
      if (step === "turn") await turn();
      else if (step !== "write") underWay.shift()?.(step === "flushed");
      else {
        const mine = ++written;
        const covered = () => failedAt.some((covers) => covers >= mine);
        truthful.push(flush().then(() => onDisk >= mine, covered));
      }
      expect(underWay.length).toBeLessThanOrEqual(1);
    }
    expect(await Promise.all(truthful)).not.toContain(false);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a write whose flush fails is an error, in a transaction or not, and a read needs no flush", async () => {
  const home = mkdtempSync(join(tmpdir(), "pawl-test-"));
  const store = await openStore({ home, url: "" });
  const handle = await open(join(home, "any"), "w");
  const flush = vi.spyOn(Object.getPrototypeOf(handle), "datasync").mockRejectedValue(new Error("EIO"));
  onTestFinished(async () => {
    flush.mockRestore();
    await Promise.all([handle.close(), store.destroy()]);
    rmSync(home, { recursive: true });
  });
  const write = sql`update format set version = version`;
  await expect(write.execute(store)).rejects.toThrow("EIO");
  await expect(store.transaction().execute((locked) => write.execute(locked))).rejects.toThrow("EIO");
  await expect(addUsage(store, "r", "target", { calls: 1 })).rejects.toThrow("EIO");
  expect(await store.selectFrom("runs").select("id").execute()).toEqual([]);
});

async function watchedStore() {
  const { home, store } = await temporaryStore();
  await storeRun(store, "r", { sealed: { c0: "1" } });
  const handle = await open(join(home, "any"), "w");
  const flush = vi.spyOn(Object.getPrototypeOf(handle), "datasync");
  onTestFinished(() => handle.close().then(() => flush.mockRestore()));
  return { store, flush };
}

test("a reply and a reservation wait for the disk, and a claim and a sandbox step do not", async () => {
  const { store, flush } = await watchedStore();
  const claim = await claimJournal(store, { runId: "r", journal: "j", worker: "w" }, 0);
  if (!claim) throw new Error("The journal was not free.");
  const step = (number: number, kind: StepKind) =>
    underClaim(store, claim, (locked) =>
      addStep(locked, claim, { restart: 0, number, kind, request_digest: "", reply: "1", ms: 0 }),
    );
  await step(0, "sandbox");
  expect(flush).toHaveBeenCalledTimes(0);
  await addUsage(store, "r", "target", reservation({ tokens: 1, usd: 1 }));
  for (const [index, kind] of (["target", "read", "write"] as const).entries()) await step(index + 1, kind);
  await releaseClaim(store, claim);
  expect(flush).toHaveBeenCalledTimes(4);
});

test.for([
  { inSandbox: true, flushes: 0 },
  { inSandbox: false, flushes: 1 },
])("an episode's start waits for the disk only in a live world: %o", async ({ inSandbox, flushes }) => {
  const { store, flush } = await watchedStore();
  const [episode] = await listEpisodes(store, "r", {});
  const at = "2030-01-01T00:00:00.000Z";
  await markBegun(store, "r", episode.id, { at, inSandbox });
  expect(flush).toHaveBeenCalledTimes(flushes);
  expect(await findEpisode(store, "r", episode.id)).toMatchObject({ state: "pending", startedAt: at });
});

test("a query never joins another's open transaction", async () => {
  const { store } = await watchedStore();
  const calls = async () => (await listUsage(store, "r")).find(({ role }) => role === "target")?.calls ?? 0;
  const before = await calls();
  let outside: Promise<void> | undefined;
  const undone = inTransaction(store, async (locked) => {
    await addUsage(locked, "r", "target", { calls: 100 });
    outside = addUsage(store, "r", "target", { calls: 1 });
    await turn();
    throw new Error("undo");
  });
  await expect(undone).rejects.toThrow("undo");
  await outside;
  expect(await calls()).toBe(before + 1);
});

test("a new store opens though another process is making it", async () => {
  const home = mkdtempSync(join(tmpdir(), "pawl-store-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const other = new Database(join(home, "pawl.db"));
  other.exec("begin immediate");
  const opening = openStore({ home, url: "" });
  other.exec("commit").close();
  const store = await opening;
  expect((await sql`pragma journal_mode`.execute(store)).rows).toEqual([{ journal_mode: "wal" }]);
  await store.destroy();
});
