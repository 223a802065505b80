import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { historyFromJSON } from "@temporalio/common/lib/proto-utils.js";
import { z } from "zod";
import { codeOf, InputError, messageOf, SetupError } from "../../core/errors.js";
import { addRows, addRunRow, assignHistory, NO_RUN, removeGuards } from "../../store/archive.js";
import { keepHistory, listExecutions, noteExecution } from "../../store/histories.js";
import { openStore } from "../../store/open.js";
import { getRun, type Run } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { storeTrouble } from "../../store/trouble.js";
import * as format from "./format.js";
import { Oversized, Refusal, unpack } from "./unpack.js";

/** An archive whose files match its manifest, in a store of its own. Nothing else of it is known to be true. */
export interface Archive {
  root: string;
  exportedBy: string;
  store: Store;
  run: Run;
  result: unknown;
}

const SINGLE_FILES = ["run.json", "spec.json", "experiment.json", "result.json", "executions.json"] as const;
type Singles = Map<string, string>;

function parse<T>(place: string, text: string, schema: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Refusal(`${place} is not JSON`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [first] = parsed.error.issues;
  throw new Refusal(
    `${place} is malformed at ${z.core.toDotPath(first?.path ?? []) || "its top"}: ${first?.message}`,
  );
}

function checkFormat(text: string): void {
  const found = parse("run.json", text, z.object({ format: z.number() })).format;
  if (found > format.FORMAT) throw new Refusal(`it has format ${found}, which needs a newer Pawl`);
}

async function loadRows(store: Store, table: format.Table, path: string, text: string): Promise<void> {
  const schema: z.ZodType<Record<string, unknown>> = format.TABLES[table].row;
  const columns = Object.keys(format.TABLES[table].row.shape);
  const lines = text.trimEnd().split("\n");
  const rows = lines.flatMap((line, at) => (line ? [parse(`${path}:${at + 1}`, line, schema)] : []));
  await addRows(store, table, columns, rows);
}

/** Histories wait under their paths, since the files that name their run may come later. */
async function loadHistory(store: Store, path: string, text: string): Promise<void> {
  const events = z.looseObject({ events: z.array(z.unknown()).min(1).max(51_200) });
  const history = historyFromJSON(parse(path, text, events));
  await noteExecution(store, NO_RUN, { workflowId: "", execution: path });
  await keepHistory(store, NO_RUN, path, history, true);
}

async function loadFile(store: Store, singles: Singles, path: string, text: string): Promise<void> {
  const [folder = ""] = path.split("/");
  if (path === "run.json") checkFormat(text);
  try {
    if (SINGLE_FILES.some((name) => name === path)) singles.set(path, text);
    else if (folder === "histories") await loadHistory(store, path, text);
    else if (Object.hasOwn(format.TABLES, folder)) await loadRows(store, folder as format.Table, path, text);
    else throw new Refusal(`${path} is no file of an archive`);
  } catch (error) {
    if (error instanceof Refusal || storeTrouble(error)) throw error;
    throw new Refusal(`${path} is malformed: ${messageOf(error).slice(0, 300)}`);
  }
}

async function nameHistories(store: Store, runId: string, text: string): Promise<void> {
  for (const { workflow_id, execution } of parse("executions.json", text, format.executions)) {
    const path = format.historyPath(workflow_id, execution);
    const found = await assignHistory(store, path, runId, { workflowId: workflow_id, execution });
    if (!found) throw new Refusal(`it lacks ${path}, which executions.json lists`);
  }
  const [unlisted] = await listExecutions(store, NO_RUN);
  if (unlisted) throw new Refusal(`${unlisted.execution} is not in executions.json`);
}

async function load(store: Store, file: string, mostBytes: number): Promise<Archive> {
  await removeGuards(store);
  const singles: Singles = new Map();
  const root = await unpack(file, mostBytes, (path, bytes) =>
    loadFile(store, singles, path, bytes.toString()),
  );
  const text = (name: (typeof SINGLE_FILES)[number]): string => {
    const found = singles.get(name);
    if (found === undefined) throw new Refusal(`it has no ${name}`);
    return found;
  };
  const { run, sources, exported_by } = parse("run.json", text("run.json"), format.runFile);
  const [spec, experiment] = [text("spec.json"), text("experiment.json")];
  parse("experiment.json", experiment, format.experiment);
  const ids = new Set<string>();
  for (const row of [{ ...run, spec }, ...sources]) {
    const { from } = parse(row.id === run.id ? "spec.json" : "run.json", row.spec, format.spec);
    if (from && ids.add(row.id).has(from.run)) throw new Refusal("its runs come from each other");
    await addRunRow(store, { ...row, experiment });
  }
  await nameHistories(store, run.id, text("executions.json"));
  const result = parse("result.json", text("result.json"), z.unknown());
  return { root, exportedBy: exported_by, store, run: await getRun(store, run.id), result };
}

function refusalOf(file: string, error: unknown): Error {
  if (storeTrouble(error) === "disk") {
    return new SetupError(
      `${tmpdir()} has no room for the archive's contents.\nSet TMPDIR to a folder that has.`,
    );
  }
  if (/^E[A-Z]+$/.test(codeOf(error) ?? "")) {
    return new InputError(`Cannot read ${file} (${codeOf(error)}).\nName a file from \`pawl audit export\`.`);
  }
  const why = error instanceof Refusal ? error.message : `it is damaged, or no archive (${messageOf(error)})`;
  const wayOut =
    error instanceof Oversized
      ? "If you expect a run of that size, raise --max-gib."
      : "Ask for a new copy, made by `pawl audit export`.";
  return new InputError(`${file} is refused: ${why}.\n${wayOut}`);
}

/** Runs `use` on the archive, which is kept in a temporary SQLite store and not in memory. */
export async function withArchive<T>(
  file: string,
  mostBytes: number,
  use: (archive: Archive) => Promise<T>,
): Promise<T> {
  const home = await mkdtemp(join(tmpdir(), "pawl-verify-"));
  const remove = (): void => rmSync(home, { recursive: true, force: true });
  process.once("exit", remove);
  const store = await openStore({ home, url: "" });
  try {
    const archive = await load(store, file, mostBytes).catch((error) => {
      throw refusalOf(file, error);
    });
    return await use(archive);
  } finally {
    await store.destroy();
    process.off("exit", remove);
    remove();
  }
}
