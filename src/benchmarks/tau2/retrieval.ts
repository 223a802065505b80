// How the agent reaches the documents of banking_knowledge: upstream's `--retrieval-config`.

interface Variant {
  prompt: string;
  /** The embedding model that upstream uses, as a `model_name`. */
  embedder?: string;
}

const OPENAI = "openai/text-embedding-3-large";
const QWEN = "openrouter/qwen/qwen3-embedding-8b";

export const RETRIEVAL_CONFIGS = {
  no_knowledge: { prompt: "no_knowledge.md" },
  grep_only: { prompt: "grep_only.md" },
  bm25: { prompt: "classic_rag_bm25_no_grep.md" },
  bm25_grep: { prompt: "classic_rag_bm25.md" },
  golden_retrieval: { prompt: "required_docs.md" },
  full_kb: { prompt: "full_kb.md" },
  openai_embeddings: { prompt: "classic_rag_openai_no_grep.md", embedder: OPENAI },
  openai_embeddings_grep: { prompt: "classic_rag_openai.md", embedder: OPENAI },
  qwen_embeddings: { prompt: "classic_rag_qwen_no_grep.md", embedder: QWEN },
  qwen_embeddings_grep: { prompt: "classic_rag_qwen.md", embedder: QWEN },
} satisfies Record<string, Variant>;

export type RetrievalConfig = keyof typeof RETRIEVAL_CONFIGS;

export function isRetrievalConfig(name: string): name is RetrievalConfig {
  return Object.hasOwn(RETRIEVAL_CONFIGS, name);
}

export function nativeEmbedder(name: RetrievalConfig | undefined): string | undefined {
  const variant: Variant | undefined = name && RETRIEVAL_CONFIGS[name];
  return variant?.embedder;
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
