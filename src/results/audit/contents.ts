import { historyToJSON } from "@temporalio/common/lib/proto-utils.js";
import type { Experiment } from "../../core/experiment.js";
import { pawlVersion } from "../../core/version.js";
import { eachRow } from "../../store/archive.js";
import { listExecutions, readHistory } from "../../store/histories.js";
import { findRun, getRun, type Run, readRunRow } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { resultText } from "../finish.js";
import { buildResult } from "../result.js";
import { endpointsOf } from "../result-provenance.js";
import { FORMAT, historyPath, TABLES, type Table } from "./format.js";

export interface ArchiveFile {
  path: string;
  content: string;
}

const PART_CHARS = 4_000_000;

function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Tar states a file's size before its content, so a table goes in parts that each fit in memory. */
async function* partsOf(store: Store, table: Table, runIds: readonly string[]): AsyncGenerator<ArchiveFile> {
  const {
    key,
    row: { shape },
  } = TABLES[table];
  let number = 0;
  let content = "";
  const part = (): ArchiveFile => ({ path: `${table}/${String(++number).padStart(6, "0")}.jsonl`, content });
  for (const runId of runIds) {
    for await (const row of eachRow(store, table, runId, { columns: Object.keys(shape), key })) {
      content += `${JSON.stringify(row)}\n`;
      if (content.length < PART_CHARS) continue;
      yield part();
      content = "";
    }
  }
  if (content) yield part();
}

async function sourcesOf(store: Store, { from }: Run): Promise<string[]> {
  const source = from && (await findRun(store, from.run));
  return source ? [source.id, ...(await sourcesOf(store, source))] : [];
}

async function runRow(store: Store, id: string) {
  const { experiment, ...rest } = await readRunRow(store, id);
  return rest;
}

/** An archive is passed around, as a result is, so it has no more of an address than a result has. */
function shareable(run: Run): Experiment {
  const endpoints: Record<string, string> = endpointsOf(run);
  const models = Object.entries(run.experiment.models).map(([role, model]) => [
    role,
    { ...model, baseUrl: endpoints[role] },
  ]);
  return { ...run.experiment, models: Object.fromEntries(models) };
}

async function* historiesOf(store: Store, runId: string): AsyncGenerator<ArchiveFile> {
  const known = (await listExecutions(store, runId)).sort((a, b) => (a.execution < b.execution ? -1 : 1));
  const kept = [];
  for (const { workflowId, execution } of known) {
    const history = await readHistory(store, runId, execution);
    if (!history) continue;
    kept.push({ workflow_id: workflowId, execution });
    yield { path: historyPath(workflowId, execution), content: historyToJSON(history) };
  }
  yield { path: "executions.json", content: json(kept) };
}

/** Every file of a run's archive but the manifest, one at a time. The same store gives the same files. */
export async function* archiveFiles(store: Store, runId: string): AsyncGenerator<ArchiveFile> {
  const run = await getRun(store, runId);
  const sourceIds = await sourcesOf(store, run);
  const { spec, ...row } = await runRow(store, runId);
  const sources = await Promise.all(sourceIds.map((id) => runRow(store, id)));
  yield {
    path: "run.json",
    content: json({ format: FORMAT, exported_by: pawlVersion(), run: row, sources }),
  };
  // Byte for byte, since the first history has its digest.
  yield { path: "spec.json", content: spec };
  yield { path: "experiment.json", content: json(shareable(run)) };
  yield { path: "result.json", content: resultText(await buildResult(store, runId)) };
  for (const table of Object.keys(TABLES) as Table[]) {
    // A source's usage tells whether the episodes inherited from it were scripted.
    yield* partsOf(store, table, table === "usage" ? [runId, ...sourceIds] : [runId]);
  }
  yield* historiesOf(store, runId);
}
