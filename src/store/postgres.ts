import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  PostgresDialect,
  PostgresDriver,
} from "kysely";

class Driver extends PostgresDriver {
  /**
   * The server ends the transaction of a suspended worker, which would otherwise keep its locks.
   * This is set for each transaction, because a pooler such as PgBouncer refuses it as a startup parameter.
   */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(
      CompiledQuery.raw("begin; set local idle_in_transaction_session_timeout = '10s'"),
    );
  }
}

export async function postgresDialect(connectionString: string): Promise<Dialect> {
  const { Pool } = await import("pg");
  const pool = new Pool({
    connectionString,
    connectionTimeoutMillis: 10_000,
    // Otherwise a query to a host that has vanished waits for ever.
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
  // A broken connection fails its next query; with no listener, its `error` event would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return Object.assign(new PostgresDialect({ pool }), { createDriver: () => new Driver({ pool }) });
}
