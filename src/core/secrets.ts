export type Scrub = (text: string) => string;

/** Hides model keys in what an endpoint sent back. */
export interface Scrubber {
  /** Leaves alone a dummy key such as `EMPTY` or `anything`, which a reply may well use as a word. */
  reply: Scrub;
  error: Scrub;
}

const HIDDEN_KEY = "[key hidden]";

/** Replaces each secret with `mask`, in every spelling that a server might echo. */
export function hideSecrets(secrets: readonly string[], mask: string): Scrub {
  return replacer(patternsOf(secrets), mask);
}

export function createScrubber(keys: readonly string[]): Scrubber {
  const secrets = patternsOf(keys.filter(looksSecret));
  const dummies = patternsOf(keys.filter((key) => !looksSecret(key)));
  return {
    reply: replacer([...secrets, ...dummies.map((key) => `(?<=Bearer )${key}(?!\\w)`)], HIDDEN_KEY),
    error: replacer([...secrets, ...dummies.map((key) => `(?<!\\w)${key}(?!\\w)`)], HIDDEN_KEY),
  };
}

/** Too long for a word or an order's number, or a mixture such as `sk-1234`. */
function looksSecret(key: string): boolean {
  return key.length >= 13 || (key.length >= 6 && /[a-z]/i.test(key) && /[^a-z]/i.test(key));
}

/** Longest first, in case one secret begins another. */
function patternsOf(secrets: readonly string[]): string[] {
  return [...new Set(secrets.filter((secret) => secret !== "").flatMap(spellings))]
    .sort((a, b) => b.length - a.length)
    .map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
}

/** As it is, inside JSON text (once or twice encoded), and inside a URL or a form. */
function spellings(secret: string): string[] {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const json = escaped(secret);
  const form = new URLSearchParams({ secret }).toString().slice("secret=".length);
  return [secret, json, json.replaceAll("/", "\\/"), escaped(json), encodeURIComponent(secret), form];
}

function replacer(patterns: string[], mask: string): Scrub {
  if (patterns.length === 0) return (text) => text;
  const pattern = new RegExp(patterns.join("|"), "g");
  return (text) => text.replace(pattern, mask);
}
