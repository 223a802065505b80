import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import envPaths from "env-paths";

const defaults = envPaths("pawl", { suffix: "" });

/** Where runs are kept: the store and the embedded Temporal server's database. */
export function homeDir(): string {
  return resolve(process.env.PAWL_HOME || defaults.data);
}

/** Where downloads are kept: the Python environment, τ²'s data and the Temporal binary. */
export function cacheDir(): string {
  return resolve(process.env.PAWL_CACHE || defaults.cache);
}

/** A file that ships in the package, such as `bridge/` or `config/`. */
export function packagePath(...parts: string[]): string {
  return join(fileURLToPath(new URL("../..", import.meta.url)), ...parts);
}
