import type { Completion } from "./apis/api.js";

/** Tokenizers give 3 to 5 characters a token for English and JSON, and fewer for other languages. */
const MOST_CHARS_PER_TOKEN = 7;
/** A cut prompt is counted as the context's size or half of it, give or take a few tokens. */
const CONTEXT_STEP = 512;
const SLACK_TOKENS = 8;
/** This many prompts in a row with one count, though their lengths differ by this much, were cut. */
const PLATEAU = { prompts: 3, chars: 100 };

/** Watches one role's token counts for a server that cuts long prompts and says nothing, as Ollama does. */
export class TruncationCheck {
  #plateau = { counted: 0, prompts: 0, least: Infinity, most: 0 };

  /** Why this reply's prompt seems to have been cut; null if it does not. */
  evidence(prompt: () => string, { tokens, fingerprint }: Completion): string | null {
    const counted = tokens?.prompt ?? 0;
    if (this.#plateau.counted !== counted) this.#plateau = { counted, prompts: 0, least: Infinity, most: 0 };
    const looksLikeAContext = (counted + SLACK_TOKENS) % CONTEXT_STEP <= 2 * SLACK_TOKENS;
    if (counted <= CONTEXT_STEP + SLACK_TOKENS || !(looksLikeAContext || fingerprint === "fp_ollama"))
      return null;

    // Runs of white space, as in indented JSON, take few tokens.
    const size = prompt().replace(/\s+/g, " ").length;
    if (size > counted * MOST_CHARS_PER_TOKEN) return `a prompt of ${size} characters as ${counted} tokens`;
    const prompts = this.#plateau.prompts + 1;
    const [least, most] = [Math.min(this.#plateau.least, size), Math.max(this.#plateau.most, size)];
    this.#plateau = { counted, prompts, least, most };
    const isFlat = prompts >= PLATEAU.prompts && most - least > PLATEAU.chars;
    return isFlat ? `prompts of ${least} to ${most} characters as ${counted} tokens each` : null;
  }
}
