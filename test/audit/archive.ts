import { createWriteStream } from "node:fs";
import { historiesReplay } from "../../src/results/audit/claims/histories.js";
import { pack } from "../../src/results/audit/pack.js";
import { unpack } from "../../src/results/audit/unpack.js";
import { CLAIMS, type ClaimResult, verifyArchive } from "../../src/results/audit/verify.js";
import type { Tables } from "../../src/store/tables.js";

export const GIB = 2 ** 30;

/** An archive's files, to be altered as a forger would. */
export class Forgery {
  readonly files = new Map<string, string>();

  static async of(archive: string): Promise<Forgery> {
    const forgery = new Forgery();
    await unpack(archive, GIB, async (path, bytes) => void forgery.files.set(path, bytes.toString()));
    return forgery;
  }

  json(path: string) {
    return JSON.parse(this.files.get(path) ?? "");
  }

  edit(path: string, change: (value: ReturnType<Forgery["json"]>) => unknown): void {
    const value = this.json(path);
    change(value);
    this.files.set(path, JSON.stringify(value));
  }

  rows<Name extends keyof Tables>(table: Name): Tables[Name][] {
    const lines = this.files.get(`${table}/000001.jsonl`)?.trimEnd().split("\n") ?? [];
    return lines.map((line) => JSON.parse(line));
  }

  setRows<Name extends keyof Tables>(table: Name, rows: Tables[Name][]): void {
    this.files.set(`${table}/000001.jsonl`, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  }

  /** Changes the first row that matches, and returns it. */
  change<Name extends keyof Tables>(
    table: Name,
    matches: (row: Tables[Name]) => unknown,
    change: (row: Tables[Name]) => Partial<Tables[Name]>,
  ): Tables[Name] {
    const rows = this.rows(table);
    const row = rows.find(matches);
    if (!row) throw new Error(`No row of ${table} matches.`);
    Object.assign(row, change(row));
    this.setRows(table, rows);
    return row;
  }

  drop<Name extends keyof Tables>(table: Name, matches: (row: Tables[Name]) => unknown): void {
    this.setRows(
      table,
      this.rows(table).filter((row) => !matches(row)),
    );
  }

  /** The path of the first history that has this text. */
  history(text: string): string {
    const found = [...this.files].find(
      ([path, content]) => path.startsWith("histories/") && content.includes(text),
    );
    if (!found) throw new Error(`No history has ${text}.`);
    return found[0];
  }

  /** Writes the archive under a manifest that is right for what it now holds. */
  async seal(file: string): Promise<string> {
    const files = this.files;
    async function* each() {
      for (const [path, content] of files) yield { path, content };
    }
    await pack(each(), createWriteStream(file));
    return file;
  }
}

/** The places at which each claim fails. Temporal's replayer is slow to start, so it runs only when asked. */
export async function failures(file: string, replay = false): Promise<Record<string, string>> {
  const wanted = CLAIMS.filter((claim) => replay || claim !== historiesReplay);
  return placesOf((await verifyArchive(file, GIB, wanted)).claims, "failed");
}

export function placesOf(
  claims: readonly ClaimResult[],
  status: ClaimResult["status"],
): Record<string, string> {
  return Object.fromEntries(
    claims.flatMap((claim) => (claim.status === status ? [[claim.id, claim.places.join("\n")]] : [])),
  );
}
