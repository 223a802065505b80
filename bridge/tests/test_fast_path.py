"""Seeded random tool calls, on the fast path and on upstream's own environment side by side."""

import copy
import os
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pytest
from domains import base_tasks, load
from tau2.data_model.message import ToolCall
from tau2.utils import get_dict_hash

from pawl_bridge.tau2.differences import database_differences
from pawl_bridge.tau2.records import CopyOnTouch

ROUNDS = int(os.environ.get("PAWL_TEST_ROUNDS", "2"))
JUNK = [None, "", "nothing", 0, -1, 2.0, True, [], ["x"], {}, [{"a": 1}], "naïve \ud83d"]
# For the parameters that no reference action gives a value.
KNOWN = {
    "customer_id": ["C1001", "C1002", "C1003"],
    "line_id": ["L1001", "L1002", "L1003", "L1004", "L1005", "L1008"],
    "bill_id": ["B1001", "B1002", "B1003"],
    "reason": ["no longer needed"],
    "flight_number": ["HAT001", "HAT069"],
    "item_id": ["9612497925"],
    "amount": [50, 100.5],
    "apn_settings": [{"apn_name": "internet"}],
}


def random_calls(name: str, task: Any, rng: random.Random) -> Iterator[ToolCall]:
    """Reference actions, which mostly succeed, among altered ones and calls of every tool."""
    domain = load(name)
    actions = [a for each in base_tasks(name) for a in each["evaluation_criteria"]["actions"] or []]
    values = defaultdict(list, copy.deepcopy(KNOWN))
    by_tool = defaultdict(list)
    for action in actions:
        by_tool[action["name"]].append(action)
        for key, value in action["arguments"].items():
            values[key].append(value)
    chosen = [action.model_dump() for action in task.evaluation_criteria.actions or []]
    chosen += [action for of_tool in by_tool.values() for action in rng.choices(of_tool, k=4)]
    for side, schemas in domain.schemas.items():
        for tool, schema in schemas.items():
            for _ in range(3):
                keys = schema["function"]["parameters"].get("required", [])
                arguments = {key: rng.choice(values[key] or JUNK) for key in keys}
                chosen.append({"name": tool, "requestor": side, "arguments": arguments})
    rng.shuffle(chosen)
    for action in chosen:
        arguments = dict(action["arguments"])
        if arguments and rng.random() < 0.2:
            key = rng.choice(sorted(arguments))
            arguments[key] = rng.choice(rng.choice([values[key] or JUNK, JUNK]))
        requestor = action.get("requestor", "assistant")
        yield ToolCall(id="1", name=action["name"], arguments=arguments, requestor=requestor)


def set_up(environment: Any, task: Any) -> Any:
    if task.initial_state:
        environment.set_state(None, task.initial_state.initialization_actions, [])
    return environment


def hashes(environment: Any) -> tuple[str, str | None]:
    return environment.get_db_hash(), environment.get_user_db_hash()


def hash_of_every_record(environment: Any) -> str:
    """Reads the records themselves, since the fast hash trusts that the untouched ones have not changed."""
    db = environment.tools.db
    if not isinstance(db, CopyOnTouch):
        return get_dict_hash(db.model_dump())
    tables = db.tables.items()
    return get_dict_hash({name: {k: r.model_dump() for k, r in t.records.items()} for name, t in tables})


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("name", ["airline", "retail", "telecom"])
def test_interleaved_episodes_match_upstream_and_leave_no_trace(name: str, seed: int) -> None:
    rng = random.Random(seed)
    domain = load(name)
    tasks = [domain.task(task["id"]) for task in rng.sample(base_tasks(name), 2)]
    clean = hashes(domain.plain())
    pairs = [(set_up(domain.environment(task), task), set_up(domain.plain(), task)) for task in tasks]
    assert type(pairs[0][0].tools) is not type(pairs[0][1].tools)

    written = set()
    for calls in zip(*(random_calls(name, task, rng) for task in tasks), strict=False):
        for call, (fast, plain) in zip(calls, pairs, strict=True):
            ours, theirs = fast.get_response(copy.deepcopy(call)), plain.get_response(copy.deepcopy(call))
            assert (ours.content, ours.error) == (theirs.content, theirs.error), call
            if not ours.error and domain.is_write(call.requestor, call.name, call.arguments):
                written.add(call.name)
            if rng.random() < 0.005:
                assert hashes(fast) == hashes(plain)

    assert len(written) >= 5
    for fast, plain in pairs:
        assert hashes(fast) == hashes(plain) != clean
    assert database_differences(pairs[0][0], pairs[1][0]) == database_differences(pairs[0][1], pairs[1][1])
    fresh = domain.environment(tasks[0])
    assert hashes(fresh) == clean
    assert hash_of_every_record(fresh) == clean[0]


def test_a_write_that_walks_or_shrinks_a_table_changes_only_its_own_episode() -> None:
    domain = load("retail")
    task = domain.task("0")
    fast, plain = domain.environment(task), domain.plain()
    clean = plain.get_db_hash()
    for environment in (fast, plain):
        db = environment.tools.db
        for product in db.products.values():
            product.name += "!"
        for _, user in db.users.items():
            user.orders.clear()
        db.orders["#A first"] = db.orders.pop("#W2378156")
    assert fast.get_db_hash() == plain.get_db_hash() != clean
    assert hash_of_every_record(domain.environment(task)) == clean
