// What the audit needs beyond a run's own queries: whole tables out, and into a store of the archive's own.
import { type Insertable, sql } from "kysely";
import { inBatches } from "./evaluations.js";
import type { Execution } from "./histories.js";
import type { RunsTable, Store, Tables } from "./tables.js";

type Row = Record<string, unknown>;

const ROWS_AT_ONCE = 200;

/** These columns of a run's rows in the order of `key`, a page in memory at a time. */
export async function* eachRow(
  store: Store,
  table: keyof Tables,
  runId: string,
  { columns, key }: { columns: readonly string[]; key: readonly string[] },
): AsyncGenerator<Row> {
  const list = (names: readonly string[]) => sql.join(names.map((name) => sql.ref(name)));
  for (let after = sql``; ; ) {
    const { rows } = await sql<Row>`select ${list(columns)} from ${sql.table(table)}
      where run_id = ${runId} ${after} order by ${list(key)} limit ${ROWS_AT_ONCE}`.execute(store);
    yield* rows;
    const last = rows[ROWS_AT_ONCE - 1];
    if (!last) return;
    after = sql`and (${list(key)}) > (${sql.join(key.map((column) => last[column]))})`;
  }
}

/** Readies a temporary SQLite store for an archive. Its guards would refuse a broken seal, which the audit must name. */
export async function removeGuards(store: Store): Promise<void> {
  const guards = ["pragma foreign_keys = off", "drop trigger seal"];
  for (const statement of [...guards, "pragma journal_mode = off", "pragma synchronous = off"]) {
    await sql.raw(statement).execute(store);
  }
}

/** For SQLite only. The statement is written by hand: Kysely's builder would take most of a large archive's time. */
export async function addRows(
  store: Store,
  table: keyof Tables,
  columns: readonly string[],
  rows: readonly Row[],
): Promise<void> {
  for (const batch of inBatches(rows)) {
    const places = batch.map(() => `(${columns.map(() => "?").join()})`).join();
    await store.executeQuery({
      ...sql.raw(`insert into ${table} (${columns.join()}) values ${places}`).compile(store),
      parameters: batch.flatMap((row) => columns.map((column) => row[column])),
    });
  }
}

export async function addRunRow(store: Store, row: Insertable<RunsTable>): Promise<void> {
  await store.insertInto("runs").values(row).execute();
}

/** The run id of a history that was loaded before its run was known. Its path stands in for its execution. */
export const NO_RUN = "";

/** Gives such a history to its run. False if there is none at that path. */
export async function assignHistory(
  store: Store,
  path: string,
  runId: string,
  { workflowId, execution }: Execution,
): Promise<boolean> {
  const { numUpdatedRows } = await store
    .updateTable("histories")
    .set({ run_id: runId, workflow_id: workflowId, execution })
    .where((where) => where.and({ run_id: NO_RUN, execution: path }))
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}

function ids(rows: readonly { journal: string }[]): string[] {
  return rows.map(({ journal }) => journal);
}

/** The ids under which an archive has any step, send or transcript. */
export async function listRecordedJournals(store: Store): Promise<string[]> {
  const query = store
    .selectFrom("steps")
    .select("journal")
    .union(store.selectFrom("sends").select("journal"))
    .union(store.selectFrom("transcripts").select("episode as journal"));
  return ids(await query.execute());
}

/** An archive's journals that made or began a live write. */
export async function listWritingJournals(store: Store): Promise<string[]> {
  const writes = store.selectFrom("steps").select("journal").where("kind", "=", "write");
  return ids(await store.selectFrom("sends").select("journal").union(writes).execute());
}

/** An archive's journals that its own run paid for. */
export async function listPaidJournals(store: Store): Promise<string[]> {
  const inherited = store.selectFrom("episodes").select("id").where("origin", "is not", null);
  return ids(
    await store
      .selectFrom("steps")
      .select("journal")
      .distinct()
      .where("journal", "not in", inherited)
      .execute(),
  );
}
