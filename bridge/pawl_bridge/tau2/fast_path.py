"""Environments that behave as upstream's do, without loading and hashing a whole database for each."""

import pickle
from collections.abc import Callable
from functools import cached_property
from typing import Any

from tau2.environment import environment

from pawl_bridge.tau2.records import CopyOnTouch, SharedRecords


class FastEnvironments:
    def __init__(self, template: Any) -> None:
        """`template` is upstream's own environment, which must never be played in."""
        self._template = template
        self._tools = _toolkit_maker(template.tools)
        self._user_tools = _toolkit_maker(template.user_tools) if template.user_tools else None
        # The evaluator copies a whole trajectory there, only to pop from the list.
        environment.deepcopy = list

    def make(self) -> Any:
        template = self._template
        user_tools = self._user_tools() if self._user_tools else None
        return type(template)(template.domain_name, template.policy, self._tools(), user_tools)


def _toolkit_maker(template: Any) -> Callable[[], Any]:
    described = template.get_tools()
    upstream: Any = type(template)

    class Toolkit(upstream):
        @cached_property
        def tools(self) -> Any:
            return super().tools

        def get_tools(self) -> Any:
            # Building these takes longer than an episode. They are read for their names, and never called.
            return described

    if not all(isinstance(table, dict) for _, table in template.db):
        # Telecom's databases are small enough to copy whole.
        pickled = pickle.dumps(template.db)
        return lambda: Toolkit(pickle.loads(pickled))

    shared = SharedRecords(template.db)

    class SharingToolkit(Toolkit):
        def use_tool(self, tool_name: str, **kwargs: Any) -> Any:
            # A search walks a whole table, so it gets the shared records. That no read tool changes one is
            # known only of the unmodified engines, and only they take the fast path.
            if tool_name in described and self.tool_type(tool_name) == "read":
                self.db.reading.append(tool_name)
            try:
                return super().use_tool(tool_name, **kwargs)
            finally:
                self.db.reading.clear()

        def get_db_hash(self) -> Any:
            return self.db.get_hash()

    return lambda: SharingToolkit(CopyOnTouch(shared))
