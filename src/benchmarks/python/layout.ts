import { join } from "node:path";

/** The interpreter of a virtual environment. */
export function interpreterIn(environment: string): string {
  return process.platform === "win32"
    ? join(environment, "Scripts", "python.exe")
    : join(environment, "bin", "python");
}
