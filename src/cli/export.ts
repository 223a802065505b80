import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import { InputError } from "../core/errors.js";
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
  format: "leaderboard" | "tau2" | "jsonl" | "csv";
  out?: string;
}

async function textOf(store: Store, id: string, options: ExportOptions): Promise<AsyncIterable<string>> {
  const run = await getRun(store, id);
  const source = { store, runId: id, scripted: (await buildResult(store, id)).scripted };
  if (options.format === "tau2")
    return (await import("../results/export/tau2.js")).tau2Results(source, run, options, tell);
  return (options.format === "csv" ? csvLines : jsonLines)(source, await filterFor(store, run, options));
}

/** A pipe gets the text as it is, and a terminal gets it escaped. */
async function toStdout(text: AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  for await (const piece of text) {
    if (stdout.write(stdout.isTTY ? printable(piece) : piece)) continue;
    // A reader that has gone, as `head` does, ends the export.
    if (stdout.errored || !(await once(stdout, "drain").catch(() => null))) return;
  }
}

async function exportSubmission(ids: readonly [string, ...string[]], options: ExportOptions): Promise<void> {
  if (options.candidate !== undefined || options.phase !== undefined) {
    throw new InputError(
      "A submission is of a whole eval.\nLeave out --candidate and --phase. `pawl eval --from ID:CANDIDATE` scores another candidate.",
    );
  }
  const folder = options.out ?? `${ids[0]}.submission`;
  const { writeSubmission } = await import("../results/export/leaderboard.js");
  const { SEAMS: seams } = await import("../control/seams.js");
  await withStore((store) => writeSubmission({ store, seams, log: tell }, ids, folder));
  tell(
    `Wrote ${folder}. In its submission.json, fill in the organisations, the contact and the references.\nThen check it with \`tau2 submit validate ${folder}\`.`,
  );
}

export function exportRun([id, ...more]: [string, ...string[]], options: ExportOptions): Promise<void> {
  if (options.format === "leaderboard") return exportSubmission([id, ...more], options);
  if (more.length > 0)
    throw new InputError(`--format ${options.format} takes one run.\nExport each by itself.`);
  return withStore((store) =>
    inSnapshot(store, async (snapshot) => {
      const text = await textOf(snapshot, id, options);
      if (options.out === undefined) return toStdout(text);
      await writeWhole(options.out, (out) => pipeline(text, out));
      tell(`Wrote ${options.out}.`);
    }),
  );
}
