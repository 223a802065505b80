"""Puts the differences between a record and the reference's into words."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

MOST_DIFFERENCES = 12
LONGEST_VALUE = 300
ABSENT = object()


def field_differences(mine: Any, theirs: Any, path: str = "") -> Iterator[str]:
    # Upstream compares the JSON, in which 2 is not 2.0.
    if mine == theirs and repr(mine) == repr(theirs):
        return
    if isinstance(mine, dict) and isinstance(theirs, dict):
        for key in sorted(mine.keys() | theirs.keys(), key=str):
            values = mine.get(key, ABSENT), theirs.get(key, ABSENT)
            yield from field_differences(*values, f"{path}.{key}" if path else key)
    elif isinstance(mine, list) and isinstance(theirs, list):
        for index in range(max(len(mine), len(theirs))):
            own, other = (side[index] if index < len(side) else ABSENT for side in (mine, theirs))
            yield from field_differences(own, other, f"{path}[{index}]")
    elif mine != theirs or type(mine) is not type(theirs):
        yield f"{path} is {show(mine)}, and {show(theirs)} in the reference"


def first_few(differences: Iterable[str]) -> list[str]:
    """The first differences, and a last line that counts the rest."""
    every = list(differences)
    rest = len(every) - MOST_DIFFERENCES
    return every if rest <= 0 else [*every[:MOST_DIFFERENCES], f"and {rest} more"]


def show(value: Any) -> str:
    text = "absent" if value is ABSENT else json.dumps(value, default=str, ensure_ascii=False, sort_keys=True)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
