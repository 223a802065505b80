import { homeDir } from "../../core/paths.js";
import type { Temporal } from "../../core/temporal.js";
import { attachEmbedded } from "./embedded.js";

/** The user's own cluster if the environment names one, and otherwise this home's embedded server. */
export async function openTemporal(log: (line: string) => void): Promise<Temporal> {
  if (process.env.TEMPORAL_ADDRESS || process.env.TEMPORAL_PROFILE) {
    if (!process.env.PAWL_DATABASE_URL) {
      log(
        "Warning: Temporal is a cluster of your own, but the store is SQLite on this machine, " +
          "so workers on other hosts cannot serve these runs. Set PAWL_DATABASE_URL to share a PostgreSQL store.",
      );
    }
    return (await import("./temporal.js")).connectRemote();
  }
  const server = await attachEmbedded(homeDir(), log);
  try {
    return await (await import("./temporal.js")).connectEmbedded(server);
  } catch (error) {
    await server.leave();
    throw error;
  }
}

/** Runs `use` with Temporal, and leaves it afterwards. */
export async function withTemporal<T>(
  log: (line: string) => void,
  use: (temporal: Temporal) => Promise<T>,
): Promise<T> {
  const temporal = await openTemporal(log);
  try {
    return await use(temporal);
  } finally {
    await temporal.close();
  }
}
