import type { Ask } from "../core/chat.js";
import { HoldError } from "../core/hold.js";

/** The journal in which a run's documents are embedded, once for all its episodes. */
export const DOCUMENTS_JOURNAL = "documents";

const TEXTS_A_CALL = 32;

/** Each text's vector; null if one is too long for the model. */
export async function embedTexts(ask: Ask, texts: readonly string[]): Promise<string[] | null> {
  const vectors: string[] = [];
  for (let start = 0; start < texts.length; start += TEXTS_A_CALL) {
    const messages = texts
      .slice(start, start + TEXTS_A_CALL)
      .map((content) => ({ role: "user" as const, content }));
    const answer = await ask("embedder", { messages });
    if (answer.kind === "overflow") return null;
    vectors.push(...answer.text.split("\n"));
  }
  return vectors;
}

export async function embedDocuments(ask: Ask, texts: readonly string[]): Promise<string[]> {
  const vectors = await embedTexts(ask, texts);
  if (vectors?.length === texts.length) return vectors;
  throw new HoldError({
    cause: "endpoint_refused",
    scope: "run",
    message: vectors
      ? `The embedder gave ${vectors.length} vectors for ${texts.length} documents.`
      : "A document is too long for the embedder.",
    wayOut: "Start a new run with another benchmark.embedder.llm. `pawl cancel <run>` ends this one.",
  });
}
