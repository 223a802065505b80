import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { serverFile } from "../../src/control/temporal/server-state.js";
import { codeOf } from "../../src/core/errors.js";
import type { Ended } from "../support/pawl.js";
import { crash } from "./kills.js";
import type { Fault } from "./scenario.js";
import { RUN, type TestRun } from "./test-run.js";

const WAL = { header: 32, frameHeader: 24 };
const mounted = new WeakSet<TestRun>();

function expectClearError({ status, stderr }: Ended, words: RegExp): void {
  expect(status, stderr).toBe(1);
  expect(stderr).toMatch(words);
  expect(stderr).not.toMatch(/^\s+at .*:\d+:\d+|Pawl failed/m);
}

async function expectStop(run: TestRun): Promise<void> {
  run.signalHosts("SIGCONT");
  run.gate.open();
  for (const ended of await run.ended()) {
    expectClearError(ended, /disk is full|no space left|file too large/i);
    expect(ended.stderr).toContain(`pawl resume ${RUN}`);
  }
  await run.leftNoProcess();
}

async function goOn(run: TestRun): Promise<undefined> {
  run.ledger.excuseUnstored();
  expect(await run.sandbox.json(["status", RUN])).toMatchObject({ status: "no_worker" });
  run.resume();
}

/** The worker's writes fail, though the disk has room and the server goes on. */
export const fileSizeLimit: Fault = {
  kind: "no file can grow",
  async inject(run) {
    for (const { child } of run.hosts) {
      expect(spawnSync("prlimit", ["--pid", String(child.pid), "--fsize=1"]).status).toBe(0);
    }
    await expectStop(run);
    return goOn(run);
  },
};

function fill(file: string): void {
  try {
    for (;;) appendFileSync(file, Buffer.alloc(2 ** 20));
  } catch (error) {
    if (codeOf(error) !== "ENOSPC") throw error;
  }
}

/** Without the right to mount a small disk, this falls back on the file-size limit. */
export const diskFull: Fault = {
  kind: "the disk full",
  prepare(run) {
    const { home } = run.sandbox;
    mkdirSync(home);
    if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=96m", "tmpfs", home]).status !== 0) {
      console.error("A tmpfs cannot be mounted, so a file-size limit stands in for the full disk.");
      return;
    }
    mounted.add(run);
    run.cleanUps.push(() => spawnSync("umount", ["--lazy", home]));
  },
  async inject(run) {
    if (!mounted.has(run)) return fileSizeLimit.inject(run);
    const ballast = join(run.sandbox.home, "ballast");
    fill(ballast);
    await expectStop(run);
    fill(ballast);
    run.serve();
    for (const ended of await run.ended()) expectClearError(ended, /disk (has room|is full)|no space left/i);
    rmSync(ballast);
    return goOn(run);
  },
};

function cut(file: string, share: number): void {
  if (existsSync(file)) truncateSync(file, Math.floor(statSync(file).size * share));
}

/** Keeps only a share of the frames in Temporal's log that nothing has flushed, as a power cut can. */
function loseUnsynced({ sandbox, staged }: TestRun, share: number): void {
  const database = serverFile(sandbox.home, "db");
  // SQLite's "WAL-mode File Format" gives these offsets.
  const index = readFileSync(`${database}-shm`);
  const frame = WAL.frameHeader + index.readUInt16LE(14);
  const flushed = readFileSync(staged.flushed);
  const isSameLog = flushed.subarray(32, 40).equals(index.subarray(32, 40));
  const synced = Math.max(index.readUInt32LE(128), isSameLog ? flushed.readUInt32LE(16) : 0);
  const written = index.readUInt32LE(16);
  truncateSync(`${database}-wal`, WAL.header + Math.floor(frame * (synced + share * (written - synced))));
  rmSync(`${database}-shm`);
}

function afterCrash(kind: string, damage: (run: TestRun, home: string) => unknown): Fault {
  return {
    kind: `half-written: ${kind}`,
    async inject(run) {
      await crash(run, "any");
      await run.leftNoProcess();
      await damage(run, run.sandbox.home);
      run.resume();
    },
  };
}

export const powerCut: Fault = {
  ...afterCrash("all that Temporal had not flushed", (run) => loseUnsynced(run, 0)),
  async check({ sandbox }) {
    await sandbox.pawl(["audit", "export", RUN, "--out", "run.tar.gz"]);
    expect((await sandbox.pawl(["audit", "verify", "run.tar.gz"])).stdout).toMatch(/All \d+ claims hold/);
  },
};

export const halfWritten = {
  /** The store syncs each commit that must last. Here a write under way is torn, and Temporal loses its latest. */
  logs: afterCrash("both databases' logs", (run) => {
    appendFileSync(`${run.store.file}-wal`, Buffer.alloc(1 + Math.floor(run.random() * 6_000), "torn"));
    loseUnsynced(run, run.random());
  }),
  serverState: afterCrash("temporal.json", ({ random }, home) => cut(serverFile(home, "json"), random())),
  serverDatabase: afterCrash("temporal.db", async (run, home) => {
    const file = serverFile(home, "db");
    for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
    truncateSync(file, 6_000);
    run.serve();
    for (const ended of await run.ended()) expectClearError(ended, /temporal\.db is damaged, move it away/);
    rmSync(file);
  }),
  /** For the phase in which the result is written. */
  result: afterCrash("the result's files", ({ output, random }) => {
    for (const name of ["result.json", "instruction.txt"]) cut(join(output, name), random());
  }),
};
