import { readFileSync } from "node:fs";
import { join } from "node:path";

export interface ServerState {
  /** Where the supervisor listens. A command stays connected for as long as it needs the server. */
  socket: string;
  supervisorPid: number;
  serverPid: number | null;
  port: number;
  uiPort: number;
}

/** `new` is there until the server has first started on its `db`. */
export function serverFile(home: string, kind: "db" | "json" | "lock" | "log" | "new"): string {
  return join(home, `temporal.${kind}`);
}

/** What the last supervisor of this home wrote; null if there was none, or the file is damaged. */
export function readServerState(home: string): ServerState | null {
  try {
    return JSON.parse(readFileSync(serverFile(home, "json"), "utf8"));
  } catch {
    return null;
  }
}
