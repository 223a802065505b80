"""The `banking_knowledge` domain: the agent must find most of its tools in the bank's documents."""

import json
import pickle
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from tau2.domains.banking_knowledge import environment
from tau2.environment import environment as base_environment
from tau2.environment import toolkit

from pawl_bridge.channel import Json
from pawl_bridge.tau2 import knowledge
from pawl_bridge.tau2.differences import Call
from pawl_bridge.tau2.domain import Domain

# Each tool that calls a discoverable one, with the argument that names it.
WRAPPERS = {
    "call_discoverable_agent_tool": "agent_tool_name",
    "call_discoverable_user_tool": "discoverable_tool_name",
}
# Upstream calls it generic, but the database records it.
GIVE_TOOL = "give_discoverable_user_tool"


class Banking(Domain):
    def __init__(self, folder: str, guidelines: str, variant: str, *, fast: bool) -> None:
        self._variant = variant
        self._db: bytes | None = None
        super().__init__("banking_knowledge", folder, guidelines, fast=fast)

    def _load_environment(self, folder: Path, *, fast: bool) -> Any:
        environment.KNOWLEDGE_DB_PATH = folder / "db.json"
        knowledge.prepare(folder, self._variant, fast=fast)
        template = environment.get_environment(retrieval_variant=self._variant)
        if fast:
            self._db = pickle.dumps(template.tools.db)
            _take_short_cuts(template)
        return template

    def _load_tasks(self, folder: Path) -> list[Json]:
        """Upstream reads `tasks/`. The `tasks.json` beside it differs."""
        return [json.loads(file.read_bytes()) for file in (folder / "tasks").glob("task_*.json")]

    def environment(self, task: Any) -> Any:
        return environment.get_environment(
            db=self._db and pickle.loads(self._db),
            retrieval_variant=self._variant,
            task=task,
            read_log_allowlist=logged_reads(task),
        )

    def is_write(self, requestor: str, tool: str, arguments: Json) -> bool:
        if tool in WRAPPERS:
            tool = str(arguments.get(WRAPPERS[tool]))
        return tool == GIVE_TOOL or super().is_write(requestor, tool, arguments)

    def is_refusal(self, result: Any) -> bool:
        """Its tools raise no error. They say so in their text."""
        return bool(result.error or (result.content or "").startswith(("Error", "Failed to")))

    def writes(self, task: Any, calls: list[Call]) -> list[Call]:
        """A read that the task requires counts too, once, since the database records that it was made."""
        required = logged_reads(task)
        found = []
        for call in calls:
            inner = _unwrapped(call)
            if self.is_write(call.requestor, call.name, call.arguments):
                found.append(inner)
            elif call.name in WRAPPERS and inner.name in required:
                required.remove(inner.name)
                found.append(Call(call.requestor, inner.name, {}))
        return found


def _take_short_cuts(template: Any) -> None:
    """An episode and its evaluation set up and hash equal databases several times, so each is done once."""
    # The evaluator copies a whole trajectory there, only to pop from the list.
    base_environment.deepcopy = list
    for tools in (template.tools, template.user_tools):
        # Building these takes longer than an episode. They are read for their names only.
        type(tools).get_tools = staticmethod(cache(tools.get_tools))
    update, get_hash = toolkit.update_pydantic_model_with_dict, toolkit.get_dict_hash
    updated = lru_cache(maxsize=32)(lambda pickled: pickle.dumps(update(*pickle.loads(pickled))))
    hashed = lru_cache(maxsize=32)(lambda pickled: get_hash(pickle.loads(pickled).model_dump()))
    toolkit.update_pydantic_model_with_dict = lambda *args: pickle.loads(updated(pickle.dumps(args)))
    toolkit.ToolKitBase.get_db_hash = lambda self: hashed(pickle.dumps(self.db))


def logged_reads(task: Any) -> set[str]:
    """The `read_log_allowlist` of `tau2 run`: every discoverable tool that the reference calls."""
    actions = task.evaluation_criteria.actions if task.evaluation_criteria else None
    wrapper = "call_discoverable_agent_tool"
    return {action.arguments.get(WRAPPERS[wrapper]) for action in actions or [] if action.name == wrapper}


def _unwrapped(call: Call) -> Call:
    if call.name == GIVE_TOOL:
        # The database keeps only the tool's name.
        return Call(call.requestor, call.name, {"tool": call.arguments.get("discoverable_tool_name")})
    if call.name not in WRAPPERS:
        return call
    arguments = json.loads(call.arguments.get("arguments", "{}"), parse_int=float)
    return Call(call.requestor, call.arguments[WRAPPERS[call.name]], arguments)
