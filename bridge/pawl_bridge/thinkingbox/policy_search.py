"""The index behind each domain's `search_policy` tool: the user's Typesense server, or SQLite's BM25."""

import hashlib
import json
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import typesense
from tb_business_ops_servers_202606.utils import sandbox_tools_system, typesense_helpers

from pawl_bridge.benchmark import ServiceDown
from pawl_bridge.channel import Channel, Json

Search = Callable[[list[Json], str], list[Json]]

# What upstream reports for a hit that no vector search found.
NO_DISTANCE = 2.0

_episode = threading.local()


class _EpisodeIndex:
    """What the tools use of upstream's `TypesenseIndex`, of which a process has only one."""

    def set_allowed_search_sources(self, _sources: list[str]) -> None:
        pass

    def universal_search_with_full_text(self, query: str, keywords: list[str] | None = None) -> list[Json]:
        return list(_episode.search(_episode.sources, query))


def take_over() -> None:
    """Must run before any server starts."""
    sandbox_tools_system.initialize_typesense = lambda sources: setattr(_episode, "sources", sources)
    sandbox_tools_system._g_typesense = _EpisodeIndex()


def use_in_this_thread(search: Search) -> None:
    _episode.search = search


def search_locally(sources: list[Json], query: str) -> list[Json]:
    words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query))
    if not words:
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE snippets USING fts5(source, text, tokenize = porter)")
        db.executemany("INSERT INTO snippets VALUES (?, ?)", _snippets(sources))
        hits = db.execute("SELECT source, -rank, text FROM snippets(?) ORDER BY rank, rowid", [words])
        return [
            {"source": source, "score": float(f"{score:.4g}"), "vector_distance": NO_DISTANCE, "text": text}
            for source, score, text in hits
        ]


class TypesenseServer:
    """Keeps one collection for each set of documents, where upstream makes one for each episode."""

    def __init__(self, url: str, key: str) -> None:
        self._url = url
        self._client = typesense.Client(
            {"api_key": key, "nodes": [url], "connection_timeout_seconds": 150, "num_retries": 2}
        )

    def fill(self, sources: list[Json]) -> None:
        index = _Collection(self._client, sources)
        with self._reachable():
            index._ensure_collection()
            for number, (source, text) in enumerate(_snippets(sources)):
                fields = {"source": source, "chunk_index": 0, "num_tokens": 0, "content": text, "text": text}
                self._client.collections[index.collection_name].documents.upsert(
                    {"id": f"s{number}", **fields}
                )

    def search_through(self, channel: Channel) -> Search:
        """The server's answers are journalled, so that a replay needs no server."""
        return lambda sources, query: json.loads(
            channel.read("typesense", {"query": query}, lambda: json.dumps(self._search(sources, query)))
        )

    def _search(self, sources: list[Json], query: str) -> list[Json]:
        with self._reachable():
            return list(_Collection(self._client, sources).universal_search_with_full_text(query))

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise ServiceDown(
                f"The Typesense server at {self._url} (benchmark.typesense_url) failed: {error}\n"
                "Check that it runs, and that TYPESENSE_API_KEY is its key."
            ) from error


class _Collection(typesense_helpers.TypesenseIndex):
    """Upstream's index and queries, on a client of ours. Its own takes no URL."""

    read_only = False

    def __init__(self, client: object, sources: list[Json]) -> None:
        self.client = client
        self.collection_name = f"pawl-{hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]}"
        self.allowed_sources: list[str] = []

    def _typesense_multi_search(self, query: str, keywords: list[str]) -> Json:
        """A failed search has status 200, and upstream takes it for one that found nothing."""
        answer: Json = super()._typesense_multi_search(query, keywords)
        for result in answer["results"]:
            if result.get("code", 200) == 404 or result.get("code", 200) >= 500:
                raise RuntimeError(result.get("error"))
        return answer


def _snippets(sources: list[Json]) -> list[tuple[str, str]]:
    return [(source["name"], text) for source in sources for text in source["snippets"]]
