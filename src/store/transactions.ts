import { PostgresAdapter, sql } from "kysely";
import type { Store } from "./tables.js";

/** Stores all of `change`, or none of it. */
export function inTransaction<T>(store: Store, change: (locked: Store) => Promise<T>): Promise<T> {
  return store.transaction().execute(change);
}

/** Reads the store as of one moment. Unlike the store's own transactions, it keeps no worker waiting. */
export function inSnapshot<T>(store: Store, read: (snapshot: Store) => Promise<T>): Promise<T> {
  const postgres = store.getExecutor().adapter instanceof PostgresAdapter;
  return store.connection().execute(async (snapshot) => {
    const run = (statement: string) => sql.raw(statement).execute(snapshot);
    await run(postgres ? "begin isolation level repeatable read read only" : "begin deferred");
    try {
      if (postgres) await run("set local idle_in_transaction_session_timeout = 0");
      return await read(snapshot);
    } finally {
      await run("rollback");
    }
  });
}
