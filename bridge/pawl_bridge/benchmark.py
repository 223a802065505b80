"""What the bridge needs of a benchmark: a module with `load(params) -> Benchmark`."""

import hashlib
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from pawl_bridge.channel import Channel, Json


class Benchmark(Protocol):
    def describe(self) -> Json:
        """The `engine`, the default `instruction`, and `scenes`: each policy with its tools, by a name."""

    def play(self, channel: Channel, params: Json) -> Json:
        """Plays one episode, in a thread of its own, and returns its outcome."""


class WrongEngineError(Exception):
    """The message completes the sentence "This interpreter …"."""


class UnreadableDataError(Exception):
    pass


class ServiceDown(BaseException):
    """A server that the tools need is not answering. No `Exception`, which a tool would show to the agent."""


@contextmanager
def reading_data() -> Iterator[None]:
    """Blames the user's data for any error inside."""
    try:
        yield
    except Exception as error:
        raise UnreadableDataError(f"{type(error).__name__}: {error}") from error


def trial_seed(seed: int, trial: int) -> int:
    """As `tau2 run --seed` draws them. The first trial is 0."""
    draws = random.Random(seed)
    return [draws.randint(0, 1_000_000) for _ in range(trial + 1)][-1]


def source_digest(package: Path, patterns: Iterable[str]) -> str:
    """A checkout keeps its version number when it is edited or moves on, so its source is checked too."""
    digest = hashlib.sha256()
    for pattern in patterns:
        for file in sorted(package.glob(pattern), key=Path.as_posix):
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
