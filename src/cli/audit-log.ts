import { print, printJson } from "../core/terminal.js";
import { readTimeline } from "../results/audit/timeline.js";
import { withStore } from "../store/open.js";
import { getRun } from "../store/runs.js";

export async function auditLog(id: string, options: { json?: boolean }): Promise<void> {
  const timeline = await withStore(async (store) => readTimeline(store, (await getRun(store, id)).id));
  if (options.json) return printJson(timeline);
  const line = (time: string, kind: string, text: string): void =>
    print(`${time.padEnd(19)}  ${kind.padEnd(9)}  ${text}`.trimEnd());
  line("time (UTC)", "event", "");
  for (const { at, kind, text } of timeline) line(at.slice(0, 19).replace("T", " "), kind, text);
}
