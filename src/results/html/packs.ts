// What a file carries for its scripts, compressed. browser/packs.ts reads it.
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type Html, html } from "./markup.js";

/** The browser inflates one pack to show one conversation, and none to show the page. */
const PACK = 500_000;

interface Packed {
  packs: Html[];
  /** How many of the items there was room for. */
  kept: number;
}

async function pack(kind: string, keys: readonly string[], json: string): Promise<Html> {
  const packed = (await promisify(gzip)(json)).toString("base64");
  return html`<script type="text/plain" data-${kind}="${keys.join(" ")}">${packed}</script>\n`;
}

/** Reads and compresses items in the order given, until their room is used up. */
async function packsOf(
  kind: string,
  keys: readonly string[],
  room: number,
  read: (at: number) => Promise<unknown>,
): Promise<Packed> {
  const packs: Html[] = [];
  let [kept, used] = [0, 0];
  while (kept < keys.length && used < room) {
    const [first, full, fields] = [kept, used + PACK, [] as string[]];
    for (; kept < keys.length && used < full; kept++) {
      const field = `${JSON.stringify(keys[kept])}:${JSON.stringify(await read(kept))}`;
      fields.push(field);
      used += field.length;
    }
    packs.push(await pack(kind, keys.slice(first, kept), `{${fields.join(",")}}`));
  }
  return { packs, kept };
}

/** The markup that the dialog shows. */
export function detailPacks(
  kind: "episode" | "candidate",
  ids: readonly string[],
  room: number,
  render: (id: string) => Promise<Html | null>,
): Promise<Packed> {
  const keys = ids.map((id) => `${kind}=${id}`);
  return packsOf("details", keys, room, async (at) => (await render(ids[at] ?? ""))?.toString() ?? "");
}

/** The texts that the search reads. */
export function textPacks(
  ids: readonly string[],
  room: number,
  read: (id: string) => Promise<unknown>,
): Promise<Packed> {
  return packsOf("texts", ids, room, (at) => read(ids[at] ?? ""));
}

export function indexPack(index: unknown): Promise<Html> {
  return pack("index", [], JSON.stringify(index));
}
