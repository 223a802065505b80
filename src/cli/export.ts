import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import { printable, tell } from "../core/terminal.js";
import { type Choice, filterFor } from "../results/export/filter.js";
import { csvLines, jsonLines } from "../results/export/rows.js";
import { writeWhole } from "../results/export/write.js";
import { buildResult } from "../results/result.js";
import { withStore } from "../store/open.js";
import { getRun } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { inSnapshot } from "../store/transactions.js";

export interface ExportOptions extends Choice {
  format: "tau2" | "jsonl" | "csv";
  out?: string;
}

async function textOf(store: Store, id: string, options: ExportOptions): Promise<AsyncIterable<string>> {
  const run = await getRun(store, id);
  const source = { store, runId: id, scripted: (await buildResult(store, id)).scripted };
  if (options.format === "tau2")
    return (await import("../results/export/tau2.js")).tau2Results(source, run, options, tell);
  return (options.format === "csv" ? csvLines : jsonLines)(source, await filterFor(store, run, options));
}

/** A pipe gets the text as it is, and a terminal gets it disarmed. */
async function toStdout(text: AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  for await (const piece of text) {
    if (stdout.write(stdout.isTTY ? printable(piece) : piece)) continue;
    // A reader that has gone, as `head` does, ends the export.
    if (stdout.errored || !(await once(stdout, "drain").catch(() => null))) return;
  }
}

export function exportRun(id: string, options: ExportOptions): Promise<void> {
  return withStore((store) =>
    inSnapshot(store, async (snapshot) => {
      const text = await textOf(snapshot, id, options);
      if (options.out === undefined) return toStdout(text);
      await writeWhole(options.out, (out) => pipeline(text, out));
      tell(`Wrote ${options.out}.`);
    }),
  );
}
