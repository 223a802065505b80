"""What can be said of an episode beyond its reward. None of it changes the reward."""

from collections.abc import Iterator

from pawl_bridge.channel import Json
from pawl_bridge.fields import MOST_DIFFERENCES, field_differences, first_few, show

Tables = dict[str, list[Json]]


def findings(effects: Json, compared: tuple[Tables, Tables], judged: list[Json]) -> Json:
    """`compared` is the final database and the reference's, without the fields that the hash leaves out."""
    mine, theirs = compared
    found = [each for table in theirs for each in _row_differences(table, mine[table], theirs[table])]
    labels = [{"kind": kind, "detail": detail} for kind, detail in found[:MOST_DIFFERENCES]]
    matches = effects["result_db_hash"] == effects["golden_db_hash"]
    evidence = "\n".join(first_few(detail for _, detail in found)) or "It differs from the reference's."
    database = {
        "name": "final database",
        "passed": matches,
        "evidence": "It equals the reference's." if matches else evidence,
    }
    said = "what the agent said, beyond the task's rubrics"
    return {
        "checks": [database, *judged],
        "labels": labels,
        "unchecked": [
            said if effects.get("rubrics_yesno") else "anything that the agent said",
            "the fields that ThinkingBox leaves out of its hash, such as free text",
        ],
    }


def _row_differences(table: str, mine: list[Json], theirs: list[Json]) -> Iterator[tuple[str, str]]:
    """Rows are paired by id. Upstream pairs them by place, so one missing row makes all later ones differ."""
    extra = [row for row in mine if row not in theirs]
    for wanted in (row for row in theirs if row not in mine):
        made = next((row for row in extra if row.get("id") == wanted.get("id")), None)
        if made is None:
            yield "missing_write", f"{table} lacks {show(wanted)}"
        else:
            extra.remove(made)
            yield (
                "wrong_write",
                "; ".join(field_differences(made, wanted, f"{table}[{wanted.get('id', '')}]")),
            )
    for row in extra:
        yield "extra_write", f"{table} has {show(row)}, which the reference lacks"
