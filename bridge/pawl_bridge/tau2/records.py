"""A database whose records are shared between episodes until one is touched."""

import hashlib
import json
import pickle
from collections.abc import ItemsView, Iterator, MutableMapping, ValuesView
from functools import lru_cache
from typing import Any

# A table, a key, and the record's entry in upstream's JSON; None when it was deleted.
Change = tuple[str, str, bytes | None]


class Table(MutableMapping[str, Any]):
    """Hands out a private copy of each record, unless its database is only being read."""

    def __init__(self, db: "CopyOnTouch", shared: dict[str, Any]) -> None:
        self._reading = db.reading
        self.records = dict(shared)
        self.touched: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        if not self._reading and key not in self.touched:
            self[key] = pickle.loads(pickle.dumps(self.records[key]))
        return self.records[key]

    def __setitem__(self, key: str, record: Any) -> None:
        self.records[key] = record
        self.touched.add(key)

    def __delitem__(self, key: str) -> None:
        del self.records[key]
        self.touched.add(key)

    def __contains__(self, key: object) -> bool:
        return key in self.records

    def __iter__(self) -> Iterator[str]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def values(self) -> ValuesView[Any]:
        return self.records.values() if self._reading else super().values()

    def items(self) -> ItemsView[str, Any]:
        return self.records.items() if self._reading else super().items()


class SharedRecords:
    """An upstream database that is made of tables of records, as airline's and retail's are."""

    def __init__(self, db: Any) -> None:
        self.tables: dict[str, dict[str, Any]] = dict(sorted(db))
        self.entries = {
            name: {key: entry(key, table[key]) for key in sorted(table)}
            for name, table in self.tables.items()
        }
        # A task's reference state recurs in each of its episodes, and a passing one ends in it too.
        self.hash_with = lru_cache(maxsize=1024)(self._hash_with)

    def _hash_with(self, changes: tuple[Change, ...]) -> str:
        """The SHA-256 of `json.dumps(db.model_dump(), sort_keys=True)`, from entries printed beforehand."""
        digest = hashlib.sha256()
        for index, (name, original) in enumerate(self.entries.items()):
            entries = original | {key: text for table, key, text in changes if table == name}
            digest.update(f"{', ' if index else '{'}{json.dumps(name)}: {{".encode())
            digest.update(b", ".join(filter(None, map(entries.get, sorted(entries)))))
            digest.update(b"}")
        digest.update(b"}")
        return digest.hexdigest()


class CopyOnTouch:
    """One episode's database. Its tables are attributes, as on upstream's."""

    def __init__(self, shared: SharedRecords) -> None:
        self._shared = shared
        # The names of the read tools that are running.
        self.reading: list[str] = []
        self.tables = {name: Table(self, table) for name, table in shared.tables.items()}
        vars(self).update(self.tables)

    def get_hash(self) -> str:
        changes: list[Change] = []
        for name, table in self.tables.items():
            for key in sorted(table.touched):
                text = entry(key, table.records[key]) if key in table else None
                if text != self._shared.entries[name].get(key):
                    changes.append((name, key, text))
        return self._shared.hash_with(tuple(changes))

    def dump_beside(self, other: "CopyOnTouch") -> dict[str, Any]:
        """As `model_dump`, but only the records that could differ from `other`'s."""
        return {
            name: {
                key: table.records[key].model_dump()
                for key in table.touched | other.tables[name].touched
                if key in table
            }
            for name, table in self.tables.items()
        }


def entry(key: str, record: Any) -> bytes:
    return f"{json.dumps(key)}: {json.dumps(record.model_dump(), sort_keys=True, default=str)}".encode()
