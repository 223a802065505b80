"""The release's tasks, which are YAML in Python docstrings and take long to read."""

import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from thinkingbox.common.hydrator import iter_cases_by_names

AGENT = "think"


def load_tasks(data: Path, ids: list[str], cache: Path) -> dict[str, Any]:
    """`cache` is a file whose name changes with the engine and the data."""
    # A file that is missing or damaged is made again.
    with suppress(Exception):
        return dict(pickle.loads(cache.read_bytes()))
    if yaml.__with_libyaml__:
        yaml.safe_load = lambda text: yaml.load(text, yaml.CSafeLoader)
    # Sorted, because upstream reads a file again each time that the list comes back to it.
    tasks = {task.uid: task for task in iter_cases_by_names(sorted(ids), data / "dataset", AGENT)}
    with suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        unfinished = cache.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(pickle.dumps(tasks))
        unfinished.replace(cache)
    return tasks
