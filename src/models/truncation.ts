import type { ChatRequest } from "../core/chat.js";

/** Tokenizers give 3 to 5 characters a token for English and JSON, and fewer for other languages. */
const MOST_CHARS_PER_TOKEN = 7;
/** A cut prompt is counted as the context's size or half of it, give or take a few tokens. */
const CONTEXT_STEP = 512;
const SLACK_TOKENS = 8;
const PLATEAU = { requests: 3, chars: 100 };

/**
 * Watches one role's token counts for a server that cuts long prompts and says nothing, as Ollama does.
 * The returned function gives the evidence, or null.
 */
export function createTruncationCheck(): (
  request: ChatRequest,
  counted: number,
  isOllama: boolean,
) => string | null {
  let plateau = { counted: 0, sizes: [] as number[] };
  return ({ messages, tools }, counted, isOllama) => {
    if (plateau.counted !== counted) plateau = { counted, sizes: [] };
    const looksLikeAContext =
      counted > CONTEXT_STEP + SLACK_TOKENS && (counted + SLACK_TOKENS) % CONTEXT_STEP <= 2 * SLACK_TOKENS;
    if (!looksLikeAContext && !isOllama) return null;

    // Runs of white space, as in indented JSON, take few tokens.
    const text = [...messages.map(({ content }) => content), tools && JSON.stringify(tools)].join("");
    const size = text.replace(/\s+/g, " ").length;
    plateau.sizes = [...plateau.sizes, size].slice(-PLATEAU.requests);
    const [least, most] = [Math.min(...plateau.sizes), Math.max(...plateau.sizes)];
    if (size > counted * MOST_CHARS_PER_TOKEN && size > CONTEXT_STEP * MOST_CHARS_PER_TOKEN) {
      return `a prompt of ${size} characters as ${counted} tokens`;
    }
    const isFlat = plateau.sizes.length === PLATEAU.requests && most - least > PLATEAU.chars;
    return isFlat ? `prompts of ${least} to ${most} characters as ${counted} tokens each` : null;
  };
}
