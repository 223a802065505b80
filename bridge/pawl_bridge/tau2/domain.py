"""One domain's data, loaded once, and clean environments made from it."""

import json
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tau2.data_model.tasks import Task
from tau2.evaluator import evaluator
from tau2.user import user_simulator

from pawl_bridge.channel import Json
from pawl_bridge.tau2 import telecom
from pawl_bridge.tau2.differences import Call
from pawl_bridge.tau2.fast_path import FastEnvironments


class Domain:
    """Upstream keeps its paths in module globals, so a process has one of these for each domain at most."""

    def __init__(self, name: str, folder: str, guidelines: str, *, fast: bool) -> None:
        self.name = name
        _use_guidelines(Path(guidelines))
        template = self._load_environment(Path(folder), fast=fast)
        self.policy = template.get_policy()
        toolkits = {"assistant": template.tools, "user": template.user_tools}
        self.tools: dict[str, Json] = {
            side: toolkit.get_tools() if toolkit else {} for side, toolkit in toolkits.items()
        }
        self.schemas = {
            side: {name: tool.openai_schema for name, tool in tools.items()}
            for side, tools in self.tools.items()
        }
        self._writes = {
            (side, tool)
            for side, toolkit in toolkits.items()
            for tool in (toolkit.tools if toolkit else ())
            if toolkit.tool_type(tool) == "write"
        }
        self._tasks = {task["id"]: task for task in self._load_tasks(Path(folder))}

    def _load_environment(self, folder: Path, *, fast: bool) -> Any:
        _point_at(self.name, folder)
        if self.name == "telecom":
            telecom.make_repeatable()
        self.plain: Callable[..., Any] = import_module(
            f"tau2.domains.{self.name}.environment"
        ).get_environment
        template = self.plain()
        self._fast = FastEnvironments(template) if fast else None
        return template

    def _load_tasks(self, folder: Path) -> list[Json]:
        return list(json.loads((folder / "tasks.json").read_bytes()))

    def scene(self) -> Json:
        return {"policy": self.policy, "tools": list(self.schemas["assistant"].values())}

    def task(self, task_id: str) -> Any:
        return Task.model_validate(self._tasks[task_id])

    def is_write(self, requestor: str, tool: str, arguments: Json) -> bool:
        return (requestor, tool) in self._writes

    def is_refusal(self, result: Any) -> bool:
        return bool(result.error)

    def writes(self, task: Any, calls: list[Call]) -> list[Call]:
        """Those of these successful calls that changed the database."""
        return [call for call in calls if self.is_write(call.requestor, call.name, call.arguments)]

    def environment(self, task: Any) -> Any:
        # Such a task has the whole database dumped and rebuilt, which only upstream's own can do.
        rebuilds = task.initial_state and task.initial_state.initialization_data
        return self._fast.make() if self._fast and not rebuilds else self.plain()

    def evaluate(self, simulation: Any, task: Any, evaluation_type: Any) -> Any:
        # The evaluator only hands `domain` to its registry, so the constructor itself can go in its place.
        return evaluator.evaluate_simulation(
            simulation, task, evaluation_type, solo_mode=False, domain=lambda **_: self.environment(task)
        )


evaluator.registry = SimpleNamespace(get_env_constructor=lambda constructor: constructor)


def _point_at(name: str, folder: Path) -> None:
    """`TAU2_DATA_DIR` cannot name a lone domain folder, and the packaged engine ignores it."""
    paths = vars(import_module(f"tau2.domains.{name}.utils"))
    own_folder = paths[f"{name.upper()}_DATA_DIR"]
    for constant, path in list(paths.items()):
        if isinstance(path, Path) and path.parent == own_folder:
            paths[constant] = folder / path.name


def _use_guidelines(folder: Path) -> None:
    @cache
    def guidelines(use_tools: bool = False) -> str:
        name = "simulation_guidelines_tools.md" if use_tools else "simulation_guidelines.md"
        return (folder / name).read_text(encoding="utf-8")

    user_simulator.get_global_user_sim_guidelines = guidelines
