import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, onTestFinished, test } from "vitest";
import which from "which";
import { buildResult } from "../../src/results/result.js";
import { openStore } from "../../src/store/open.js";
import { inSnapshot, inTransaction } from "../../src/store/transactions.js";
import { storeRun } from "../result/stored-run.js";
import { until } from "../support/pawl.js";
import { POSTGRES, temporaryDatabase } from "../support/postgres.js";

const PGBOUNCER = which.sync("pgbouncer", { nothrow: true, path: `${process.env.PATH}:/usr/sbin` });

/** The URL of an empty database behind a real PgBouncer, which listens on a socket in a folder of its own. */
async function behindPgBouncer(mode: string): Promise<string> {
  const { hostname, port, username, password, pathname } = new URL(await temporaryDatabase());
  const folder = mkdtempSync(join(tmpdir(), "pawl-pgbouncer-"));
  chmodSync(folder, 0o777);
  const config = join(folder, "pgbouncer.ini");
  const database = `pawl = host=${hostname} port=${port} dbname=${pathname.slice(1)} user=${username} password=${password}`;
  const settings = `unix_socket_dir = ${folder}\nlisten_port = 5432\nauth_type = any\npool_mode = ${mode}`;
  writeFileSync(config, `[databases]\n${database}\n[pgbouncer]\n${settings}\n`);
  // It refuses to run as root.
  const child = spawn(PGBOUNCER ?? "", [...(process.getuid?.() === 0 ? ["-u", "nobody"] : []), config]);
  onTestFinished(async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
    rmSync(folder, { recursive: true });
  });
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  await until("PgBouncer", () => log.includes("process up"), 20_000);
  return `postgres://pawl@/pawl?host=${encodeURIComponent(folder)}&port=5432`;
}

describe.skipIf(!POSTGRES || !PGBOUNCER)("PgBouncer (needs PostgreSQL and pgbouncer)", () => {
  test.for(["session", "transaction"])(
    "in %s mode the store works, and an idle transaction still has its limit",
    async (mode) => {
      const store = await openStore({ url: await behindPgBouncer(mode) });
      onTestFinished(() => store.destroy());
      await inTransaction(store, (locked) => storeRun(locked, "r", { sealed: { c0: "10 11" } }));
      const result = await inSnapshot(store, (snapshot) => buildResult(snapshot, "r"));
      expect(result.test?.selected.mean_reward).toBe(0.75);
      const limit = sql`show idle_in_transaction_session_timeout`;
      const { rows } = await inTransaction(store, (locked) => limit.execute(locked));
      expect(rows).toEqual([{ idle_in_transaction_session_timeout: "10s" }]);
    },
  );
});
