import { aroundPlaceholders, placeholdersIn } from "../../core/placeholders.js";

/** A place in a text where a template stands, filled in. */
export interface Match {
  start: number;
  end: number;
  values: Map<string, string>;
}

/** Code indents a prompt and changes its line endings, so any white space matches any other. */
function patternFor(piece: string): RegExp {
  return new RegExp(piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "g");
}

function search(pattern: RegExp, text: string, from: number): { start: number; end: number } | null {
  pattern.lastIndex = from;
  const found = pattern.exec(text);
  return found && { start: found.index, end: found.index + found[0].length };
}

/** A text with `{{placeholders}}`, to be found in what an agent made of it. */
export class Template {
  readonly #names: string[];
  readonly #pieces: string[];
  readonly #patterns: RegExp[];

  constructor(text: string) {
    this.#names = placeholdersIn(text);
    this.#pieces = aroundPlaceholders(text.trim());
    // A value may be empty, which leaves one run of white space where the template has two.
    this.#patterns = this.#pieces.map((piece) => patternFor(piece.trim() || piece));
  }

  /** Every place where it stands, from left to right. A template with no words of its own stands nowhere. */
  findIn(text: string): Match[] {
    const matches: Match[] = [];
    if (this.#pieces.every((piece) => piece.trim() === "")) return matches;
    for (let match = this.#next(text, 0); match; match = this.#next(text, match.end)) matches.push(match);
    return matches;
  }

  /** Each value is as short as it can be. One that opens or closes the template reaches to its line's end. */
  #next(text: string, from: number): Match | null {
    const first = this.#pieces.findIndex((piece) => piece.trim() !== "");
    const anchor = search(this.#patterns[first] ?? /$^/, text, from);
    if (!anchor) return null;
    const start = first === 0 ? anchor.start : Math.max(from, lineStart(text, anchor.start));
    const values = new Map<string, string>();
    let end = start;
    for (const [index, pattern] of this.#patterns.entries()) {
      const closes = index > 0 && index === this.#names.length && this.#pieces[index] === "";
      const found = closes ? lineEnd(text, end) : search(pattern, text, end);
      if (!found) return null;
      const name = this.#names[index - 1];
      if (name !== undefined && !values.has(name)) values.set(name, text.slice(end, found.start).trim());
      end = found.end;
    }
    return { start, end, values };
  }
}

/** Where the last line with any words before `at` begins. */
function lineStart(text: string, at: number): number {
  return text.slice(0, at).trimEnd().lastIndexOf("\n") + 1;
}

/** Where the first line with any words after `at` ends. */
function lineEnd(text: string, at: number): { start: number; end: number } {
  const end = search(/\s*[^\r\n]*/g, text, at)?.end ?? text.length;
  return { start: end, end };
}
