"""Upstream's search by embeddings, with Pawl in the place of the OpenAI client and of upstream's caches."""

import base64
import threading
from array import array
from functools import cache
from types import SimpleNamespace
from typing import Any

from tau2.domains.banking_knowledge import retrieval
from tau2.knowledge.document_preprocessors import embedding_indexer
from tau2.knowledge.embedders import openai_embedder, openrouter_embedder
from tau2.knowledge.input_preprocessors import embedding_encoder

from pawl_bridge.tau2.conversation import ask_pawl

_indexing = threading.local()


def take_over() -> None:
    client = SimpleNamespace(embeddings=SimpleNamespace(create=_create))
    openai_embedder.OpenAI = openrouter_embedder.OpenAI = lambda **_: client
    # An episode's journal must have each of its queries, whatever other episodes have asked.
    embedding_encoder.get_cached_query_embedding = embedding_encoder.cache_query_embedding = _nothing
    embedding_indexer.get_embeddings_cache = lambda: SimpleNamespace(get=_nothing, put=_nothing)
    retrieval.create_embedding_retrieval_pipeline = _lazily(retrieval.create_embedding_retrieval_pipeline)


def _lazily(create: Any) -> Any:
    """Pawl can only be asked from a conversation, so the first search builds the index for all."""
    settings: dict[str, Any] = {}

    @cache
    def built() -> Any:
        _indexing.now = True
        try:
            return create(**settings)
        finally:
            _indexing.now = False

    class Pipeline:
        def __init__(self, **given: Any) -> None:
            settings.update(given)

        def __getattr__(self, name: str) -> Any:
            return getattr(built(), name)

    return Pipeline


def _create(*, input: list[str], **_settings: object) -> Any:
    kind = "embedDocuments" if getattr(_indexing, "now", False) else "embedQueries"
    vectors = ask_pawl({"kind": kind, "texts": input})["vectors"]
    if vectors is None:
        raise ValueError("The query is too long.")
    return SimpleNamespace(
        data=[SimpleNamespace(embedding=array("f", base64.b64decode(vector))) for vector in vectors]
    )


def _nothing(*_args: object) -> None:
    pass
