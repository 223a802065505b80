const HIDDEN = "[key hidden]";

/** Hides every role's key in what an endpoint sent back. */
export interface Scrubber {
  /** Leaves alone a placeholder such as `EMPTY` or `anything`, which a reply may well use as a word. */
  reply(text: string): string;
  error(text: string): string;
}

export function createScrubber(keys: readonly string[]): Scrubber {
  // Longest first, in case one key begins another.
  const all = keys.filter((key) => key !== "").sort((a, b) => b.length - a.length);
  const secrets = all.filter(looksSecret).flatMap(spellings).map(literal);
  const placeholders = all.filter((key) => !looksSecret(key)).map((key) => `${literal(key)}(?!\\w)`);
  return {
    reply: hider([...secrets, ...placeholders.map((key) => `(?<=Bearer )${key}`)]),
    error: hider([...secrets, ...placeholders.map((key) => `(?<!\\w)${key}`)]),
  };
}

/** Too long for a word or an order's number, or a mixture such as `sk-1234`. */
function looksSecret(key: string): boolean {
  return key.length >= 13 || (key.length >= 6 && /[a-z]/i.test(key) && /[^a-z]/i.test(key));
}

/** As it is, inside JSON text, and inside a URL. */
function spellings(key: string): string[] {
  const json = JSON.stringify(key).slice(1, -1);
  const url = new URLSearchParams({ key }).toString().slice("key=".length);
  return [...new Set([key, json, json.replaceAll("/", "\\/"), url])];
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function hider(patterns: string[]): (text: string) => string {
  if (patterns.length === 0) return (text) => text;
  const pattern = new RegExp(patterns.join("|"), "g");
  return (text) => text.replace(pattern, HIDDEN);
}
