import type { LogEntry } from "@temporalio/worker";
import { messageOf } from "../core/errors.js";
import { tell } from "../core/terminal.js";

export type LogFormat = "text" | "json";

export type Log = (level: "info" | "warn" | "error", message: string, run?: string) => void;

export function createLog(format: LogFormat): Log {
  return (level, message, run) => {
    const time = new Date().toISOString();
    tell(
      format === "json"
        ? JSON.stringify({ time, level, run, message })
        : `${time} ${level} ${run ? `${run}: ` : ""}${message}`,
    );
  };
}

/** The SDK keeps an entry's cause and workflow apart from its message. */
export function logSdkEntry(log: Log, { level, message, meta }: LogEntry): void {
  // A draining worker hands its activities back by failing them.
  if (meta?.error?.type === "Stopped") return;
  const run = typeof meta?.workflowId === "string" ? meta.workflowId.split("/")[0] : undefined;
  log(
    level === "ERROR" ? "error" : "warn",
    meta?.error ? `${message}: ${messageOf(meta.error)}` : message,
    run,
  );
}
