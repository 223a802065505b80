import { existsSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { ROLES } from "../../src/core/experiment.js";
import type { StepsTable } from "../../src/store/tables.js";

export type StoredStep = Pick<StepsTable, "journal" | "number" | "kind" | "reply"> & {
  digest: string;
  sealed: 0 | 1;
};

export const isModelCall = ({ kind }: StoredStep): boolean => ROLES.some((role) => role === kind);

/** Looks into a sandbox's store. No connection is kept, as that would spare Pawl a crash's recovery. */
export class StoreView {
  readonly file: string;

  constructor(home: string) {
    this.file = join(home, "pawl.db");
  }

  rows<Row>(sql: string, ...values: unknown[]): Row[] {
    if (!existsSync(this.file)) return [];
    const database = new Database(this.file, { readonly: true });
    try {
      const ready = database.prepare("select 1 from sqlite_master where name = 'format'").get();
      return ready ? database.prepare<unknown[], Row>(sql).all(...values) : [];
    } finally {
      database.close();
    }
  }

  has(sql: string, ...values: unknown[]): boolean {
    return this.rows(sql, ...values).length > 0;
  }

  /** Runs `sql` if no process is in the middle of a write. */
  tryWrite(sql: string, ...values: unknown[]): boolean {
    const database = new Database(this.file, { timeout: 0 });
    try {
      database.transaction(() => database.prepare(sql).run(...values)).immediate();
      return true;
    } catch (error) {
      if (error instanceof Database.SqliteError && error.code.startsWith("SQLITE_BUSY")) return false;
      throw error;
    } finally {
      database.close();
    }
  }

  /** The steps of each journal since its last restart, numbered in the order they were stored. */
  steps(): StoredStep[] {
    return this.rows(`select s.journal, s.kind, s.reply, s.request_digest as digest,
        row_number() over (partition by s.journal order by s.rowid) - 1 as number,
        coalesce(e.phase = 'sealed', 0) as sealed
      from steps s join journals j on j.id = s.journal and j.restart = s.restart
      left join episodes e on e.id = s.journal order by s.rowid`);
  }

  /** Each journal that has been begun, with the worker that has claimed it and the number of its next step. */
  journals(): { id: string; worker: string | null; claim: number; next: number }[] {
    return this.rows(`select id, worker, claim, (select count(*) from steps s
      where s.run_id = j.run_id and s.journal = j.id and s.restart = j.restart) as next from journals j`);
  }

  /** How many replies are stored for each request, those of restarted journals included. */
  replies(): Map<string, number> {
    const counts = this.rows<{ digest: string; count: number }>(
      "select request_digest as digest, count(*) as count from steps group by 1",
    );
    return new Map(counts.map(({ digest, count }) => [digest, count]));
  }
}
