// How the agent reaches the documents of banking_knowledge: upstream's `--retrieval-config`.

export const RETRIEVAL_CONFIGS = {
  no_knowledge: { prompt: "no_knowledge.md" },
  grep_only: { prompt: "grep_only.md" },
  bm25: { prompt: "classic_rag_bm25_no_grep.md" },
  bm25_grep: { prompt: "classic_rag_bm25.md" },
  golden_retrieval: { prompt: "required_docs.md" },
  full_kb: { prompt: "full_kb.md" },
} satisfies Record<string, { prompt: string }>;

export type RetrievalConfig = keyof typeof RETRIEVAL_CONFIGS;

export function isRetrievalConfig(name: string): name is RetrievalConfig {
  return Object.hasOwn(RETRIEVAL_CONFIGS, name);
}

/** Completes a sentence that begins with the key's name. */
export function whyUnsupported(name: string): string {
  const why = /^(alltools(-qwen)?|terminal_use(_write)?)$/i.test(name)
    ? "which gives the agent a sandboxed shell. Pawl runs no such shell, since its output may differ on a replay"
    : /^(bm25|(qwen|openai)_embeddings)_reranker(_grep)?$/.test(name)
      ? "whose reranker calls a model that Pawl's journal would not see"
      : "which τ²-bench v1.0.1 does not have";
  return `is ${name}, ${why}.\nUse one of ${Object.keys(RETRIEVAL_CONFIGS).join(", ")}.`;
}
