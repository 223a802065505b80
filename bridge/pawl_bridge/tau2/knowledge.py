"""Banking's documents and their search, which must give the same results on every machine and attempt."""

from functools import cache
from pathlib import Path
from typing import Any

from tau2.domains.banking_knowledge import environment, retrieval, retrieval_mixins
from tau2.domains.banking_knowledge.data_model import KnowledgeBase

from pawl_bridge.tau2 import embeddings


def prepare(folder: Path, variant_name: str, *, fast: bool) -> None:
    variant = retrieval.RETRIEVAL_VARIANTS[variant_name]
    _use_prompts(folder / "prompts", variant)
    if variant.kb_search and variant.kb_search.type == "embedding":
        embeddings.take_over()
    _sort_documents(folder / "documents")
    _drop_timings()
    if fast:
        _index_once()


def _use_prompts(folder: Path, variant: Any) -> None:
    variant.prompt_template = folder / variant.prompt_template.name
    retrieval.COMPONENTS_DIR = folder / "components"


def _sort_documents(folder: Path) -> None:
    """Upstream takes them in the file system's order, which then breaks the ties of a search."""

    def load() -> Any:
        return KnowledgeBase(documents=dict(sorted(KnowledgeBase.load(str(folder)).documents.items())))

    environment.get_knowledge_base = load


def _drop_timings() -> None:
    """Upstream ends each search result with the milliseconds that it took."""
    timed = retrieval_mixins._format_kb_search_result
    retrieval_mixins._format_kb_search_result = lambda *args: timed(*args).rpartition("\n\n[Timing:")[0]


def _index_once() -> None:
    """A process has one variant, and a search changes neither the documents nor an index."""
    environment.get_knowledge_base = cache(environment.get_knowledge_base)
    for name in ("_create_kb_pipeline", "_create_grep_pipeline"):
        setattr(retrieval, name, _first_result(getattr(retrieval, name)))


def _first_result(make: Any) -> Any:
    made: list[Any] = []

    def once(*args: Any) -> Any:
        if not made:
            made.append(make(*args))
        return made[0]

    return once
