"""How an episode's writes and final database differ from the reference's."""

from dataclasses import dataclass
from typing import Any

from pawl_bridge.channel import Json
from pawl_bridge.fields import field_differences, first_few, show
from pawl_bridge.tau2.records import CopyOnTouch


@dataclass(frozen=True)
class Call:
    requestor: str
    name: str
    arguments: Json

    @property
    def title(self) -> str:
        return f"the customer's {self.name}" if self.requestor == "user" else self.name

    def __str__(self) -> str:
        return f"{self.title} {show(self.arguments)}"


def write_labels(made: list[Call], expected: list[Call], database: list[str]) -> list[Json]:
    """For an episode whose database differs from the reference, in the ways that `database` lists."""
    made, missing = list(made), []
    for write in expected:
        if write in made:
            made.remove(write)
        else:
            missing.append(write)
    # The closest pairs first, so that a write is set against the one it was meant to be.
    pairs = sorted(
        (
            (sum(write.arguments.get(key) != value for key, value in wanted.arguments.items()), i, j)
            for i, write in enumerate(made)
            for j, wanted in enumerate(missing)
            if write.title == wanted.title
        )
    )
    paired: dict[int, int] = {}
    for _, i, j in pairs:
        if i not in paired and j not in paired.values():
            paired[i] = j
    labels = [
        (
            "wrong_write",
            f"{made[i].title}: {'; '.join(field_differences(made[i].arguments, missing[j].arguments))}",
        )
        for i, j in sorted(paired.items())
        if _unordered(made[i]) != _unordered(missing[j])
    ]
    labels += [("missing_write", str(write)) for j, write in enumerate(missing) if j not in paired.values()]
    labels += [("extra_write", str(write)) for i, write in enumerate(made) if i not in paired]
    if not labels:
        labels = [("wrong_write", f"the reference's writes, in another order: {'; '.join(database)}")]
    return [{"kind": kind, "detail": detail} for kind, detail in labels]


def database_differences(environment: Any, reference: Any) -> list[str]:
    found: list[str] = []
    for mine, theirs in (
        (environment.tools, reference.tools),
        (environment.user_tools, reference.user_tools),
    ):
        # In banking, the two sides share one database.
        if mine is None or (mine is environment.user_tools and mine.db is environment.tools.db):
            continue
        if isinstance(mine.db, CopyOnTouch):
            dumps = mine.db.dump_beside(theirs.db), theirs.db.dump_beside(mine.db)
        else:
            dumps = mine.db.model_dump(), theirs.db.model_dump()
        found += field_differences(*dumps)
    return first_few(found)


def _unordered(write: Call) -> Json:
    """Retail sorts a write's item ids, so their order alone is no difference."""
    return {k: sorted(map(show, v)) if isinstance(v, list) else v for k, v in write.arguments.items()}
