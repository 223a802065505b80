import { digest } from "../../../core/digest.js";
import type { Split } from "../../../core/experiment.js";
import { stringifyJson } from "../../../core/json.js";
import { walk } from "../values.js";
import { type Log, type LoggedCall, spokenText } from "./conversation.js";

const HASHES = 64;
/** The share of their words that two logs have in common: to be alike, or to be one case given equal writes. */
const ALIKE = 0.75;
const ALIKE_WITH_EQUAL_WRITES = 0.4;
const TEST_EVERY = 3;

/** All that is kept of a log to compare it with others. It holds no text. */
interface Fingerprint {
  /** Its writes, or with none the numbers that the customer gave. */
  subject: string;
  /** A byte of each of Broder's min-wise hashes of its words. Equal bytes estimate the share of common words. */
  words: Buffer;
  /** The ids that the customer gave. */
  ids: string[];
}

/** A log that is to become a task, or a task that an earlier import made. */
export interface Original {
  /** The log's place, or the task's file. */
  source: string;
  split: Split | undefined;
  merged: string[];
  fingerprint: string;
}

const short = (text: string): string => digest(text).slice(0, 8);

function minHashes(words: readonly string[]): Buffer {
  const least = new Uint32Array(HASHES).fill(2 ** 32 - 1);
  for (const word of new Set(words)) {
    let hash = [...word].reduce(
      (sum, letter) => Math.imul(sum ^ (letter.codePointAt(0) ?? 0), 0x01000193),
      1,
    );
    for (let at = 0; at < HASHES; at++) {
      hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) + 0x9e3779b9;
      least[at] = Math.min(least[at] ?? 0, hash >>> 0);
    }
  }
  return Buffer.from(least.map((hash) => hash & 255));
}

/** Ids such as A1001 or 73310, and not amounts, times or dates. */
const isId = (word: string): boolean => word.length >= 5 && /\d{5}|\p{L}\S*\d/u.test(word);

function wordsOf(text: string): string[] {
  const withoutAddresses = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<!\S)\S+@\S+/g, "");
  return withoutAddresses.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\d_]+/gu) ?? [];
}

function fingerprintOf(log: Log, writes: readonly LoggedCall[]): Fingerprint {
  const spoken = spokenText(log);
  const given = [...new Set(wordsOf(spokenText(log, "customer")))].sort();
  // A ticket's number or a note differs between two logs of one case. An amount, or an id that was said, does not.
  const particulars = (call: LoggedCall): string[] =>
    [...walk(call.arguments)].flatMap(([value]) => {
      const text = typeof value === "string" ? value : stringifyJson(value);
      return typeof value === "number" || (/^[^\s@]*\d[^\s@]*$/.test(text) && spoken.includes(text))
        ? text
        : [];
    });
  const written = writes.map((call) => [call.tool, ...particulars(call).sort()].join()).sort();
  return {
    subject:
      written.length > 0
        ? `w${short(written.join())}`
        : `r${short(given.filter((word) => /\d/.test(word)).join())}`,
    words: minHashes(wordsOf(spoken)),
    ids: given.filter(isId).slice(0, 8).map(short),
  };
}

function areAlike(a: Buffer, b: Buffer, share: number): boolean {
  let mayDiffer = HASHES * (1 - share);
  for (let at = 0; at < HASHES && mayDiffer >= 0; at++) if (a[at] !== b[at]) mayDiffer--;
  return mayDiffer >= 0;
}

/** The logs and tasks so far. It merges near-duplicates, and keeps related ones in one split. */
export class Originals {
  private readonly all: (Fingerprint & { original: Original })[] = [];
  private readonly splitById = new Map<string, Split>();
  private families = 0;

  remember(original: Original): void {
    const [subject = "", words = "", ...ids] = original.fingerprint.split(".");
    this.all.push({ subject, words: Buffer.from(words, "base64url"), ids, original });
    for (const id of ids)
      if (original.split && !this.splitById.has(id)) this.splitById.set(id, original.split);
  }

  /** Adds a log, and gives the original that stands for it: its own, or that of its near-duplicate. */
  add(source: string, log: Log, writes: readonly LoggedCall[]): Original {
    const { subject, words, ids } = fingerprintOf(log, writes);
    const share = writes.length > 0 ? ALIKE_WITH_EQUAL_WRITES : ALIKE;
    const twin = this.all.find((one) => one.subject === subject && areAlike(one.words, words, share));
    if (twin) {
      twin.original.merged.push(source);
      return twin.original;
    }
    const split =
      this.all.find((one) => areAlike(one.words, words, ALIKE))?.original.split ??
      ids.map((id) => this.splitById.get(id)).find(Boolean) ??
      (++this.families % TEST_EVERY === TEST_EVERY - 1 ? "test" : "train");
    const original = {
      source,
      split,
      merged: [],
      fingerprint: [subject, words.toString("base64url"), ...ids].join("."),
    };
    this.remember(original);
    return original;
  }
}
