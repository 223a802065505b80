import { realpathSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import Database from "better-sqlite3";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type QueryResult,
  SqliteAdapter,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  sql,
} from "kysely";
import { BackOff } from "../core/back-off.js";
import { awakeMs } from "../core/clock.js";
import { codeOf } from "../core/errors.js";
import type { Store } from "./tables.js";

const LOCK_WAIT_MS = 10_000;
const STATEMENTS_KEPT = 256;
const NO_FLUSH = "/* no flush */";

/** Ends a write that a power cut may undo at no cost. It outlasts a kill, and the next flush takes it along. */
export const UNFLUSHED = sql.raw(NO_FLUSH);

/** Runs `work` one at a time. Each caller waits for a run that began after its call, and shares it with others. */
export function shared(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | null = null;
  return () => {
    // Those who call in one turn of the event loop share a run too.
    next ??= running
      .then(() => setImmediate())
      .then(() => {
        next = null;
        const begun = work();
        running = begun.catch(() => {});
        return begun;
      });
    return next;
  };
}

/**
 * A write returns only once it is on the disk, since a paid reply or a live write's intent must outlast a
 * power cut. SQLite's `synchronous = FULL` would block the process for each commit. Here the same flush of
 * the write-ahead log runs in the background, and serves every commit that came before it.
 */
class FlushingDriver extends SqliteDriver {
  readonly #writes: { unflushed: boolean };
  readonly #flush: () => Promise<void>;
  #log: FileHandle | undefined;
  #connection: DatabaseConnection | undefined;
  /** Those who hold the one connection, or wait for it. */
  #users = 0;

  constructor(database: SqliteDatabase, logFile: string, writes: { unflushed: boolean }) {
    super({ database });
    this.#writes = writes;
    this.#flush = shared(async () => {
      // SQLite keeps this file while any connection is open, and holds no lock on it that closing could drop.
      this.#log ??= await open(logFile, "r+");
      await this.#log.datasync();
    });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    this.#users++;
    this.#connection = await super.acquireConnection();
    return this.#connection;
  }

  override async releaseConnection(): Promise<void> {
    const flushed = this.#flushIfWritten();
    this.#users--;
    await Promise.all([super.releaseConnection(), flushed]);
  }

  /** SQLite runs a statement within the call, so one needs no turn if nobody else has the connection. */
  runNow<Row>(query: CompiledQuery<Row>, holdsConnection: boolean): Promise<QueryResult<Row>> | undefined {
    if (holdsConnection) return this.#connection?.executeQuery(query);
    if (this.#users > 0) return undefined;
    const result = this.#connection?.executeQuery<Row>(query);
    const flushed = this.#flushIfWritten();
    return result && flushed ? Promise.all([result, flushed]).then(([rows]) => rows) : result;
  }

  #flushIfWritten(): Promise<void> | undefined {
    const wrote = this.#writes.unflushed;
    this.#writes.unflushed = false;
    return wrote ? this.#flush() : undefined;
  }

  override async destroy(): Promise<void> {
    this.#connection = undefined;
    if (this.#log) await this.#flush().finally(() => this.#log?.close());
    await super.destroy();
  }
}

class DirectAdapter extends SqliteAdapter {
  constructor(readonly driver: FlushingDriver) {
    super();
  }
}

/** As `store.executeQuery`. On SQLite, Kysely's way to the connection takes longer than most queries do. */
export function executeQuery<Row>(store: Store, query: CompiledQuery<Row>): Promise<QueryResult<Row>> {
  const { adapter } = store.getExecutor();
  const direct = adapter instanceof DirectAdapter && adapter.driver.runNow(query, store.isTransaction);
  return direct || store.executeQuery(query);
}

/** When two processes switch a new file at once, SQLite refuses one without its usual wait, to avoid a deadlock. */
async function useWriteAheadLog(connection: Database.Database): Promise<void> {
  const backOff = new BackOff(10);
  for (const end = awakeMs() + LOCK_WAIT_MS; ; await backOff.wait()) {
    try {
      connection.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (codeOf(error) !== "SQLITE_BUSY" || awakeMs() > end) throw error;
    }
  }
}

export async function sqliteDialect(file: string): Promise<Dialect> {
  const connection = new Database(file, { timeout: LOCK_WAIT_MS });
  await useWriteAheadLog(connection);
  connection.pragma("synchronous = NORMAL");
  const statements = new Map<string, Database.Statement<unknown[]>>();
  const writes = { unflushed: false };
  const database: SqliteDatabase = {
    close: () => void connection.close(),
    // A full disk ends a transaction by itself, and Kysely must not hide that error behind a failed rollback.
    get inTransaction() {
      return connection.inTransaction;
    },
    prepare(text) {
      if (statements.size >= STATEMENTS_KEPT) statements.clear();
      // A transaction that read first could not wait for another process's write, and would fail.
      const statement =
        statements.get(text) ?? connection.prepare(text === "begin" ? "begin immediate" : text);
      statements.set(text, statement);
      writes.unflushed ||= !statement.readonly && text !== "begin" && !text.endsWith(NO_FLUSH);
      return statement;
    },
  };
  const driver = new FlushingDriver(database, `${realpathSync(file)}-wal`, writes);
  return new (class extends SqliteDialect {
    override createDriver = () => driver;
    override createAdapter = () => new DirectAdapter(driver);
  })({ database });
}
