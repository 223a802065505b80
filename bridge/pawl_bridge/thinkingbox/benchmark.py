"""ThinkingBox-Bench, as the bridge's server sees it."""

import asyncio
import hashlib
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from thinkingbox.common.config_types import merge_bot_instructions, update_tools_with_client_config

from pawl_bridge.benchmark import reading_data, trial_seed
from pawl_bridge.channel import Channel, Json
from pawl_bridge.thinkingbox import conversation, policy_search
from pawl_bridge.thinkingbox.tasks import load_tasks
from pawl_bridge.thinkingbox.world import World, make_repeatable

# Upstream's model sessions add this to each tool's schema.
CLOSED = {"additionalProperties": False}
DONE_HEADING = "# When to use <DONE>"


class ThinkingBox:
    def __init__(self, engine: Json, params: Json) -> None:
        self._engine = engine
        key = hashlib.sha256(f"{engine['version']} {params['dataDigest']}".encode()).hexdigest()[:16]
        with reading_data():
            self._tasks = load_tasks(Path(params["folder"]), params["tasks"], Path(params["cache"], key))
        self._instruction: str = next(iter(self._tasks.values())).agent.system_instructions
        self._examples = {task.metadata["scenario"]: task for task in self._tasks.values()}
        make_repeatable(datetime.fromisoformat(params["clock"]))
        policy_search.take_over()
        server = params["typesense"]
        self._typesense = server and policy_search.TypesenseServer(server["url"], server["key"])
        if server and server["fill"]:
            for task in self._examples.values():
                for state in task.scenario.world_state.values():
                    self._typesense.fill(state["sources"])

    def describe(self) -> Json:
        scenes = {name: _scene(task) for name, task in self._examples.items()}
        return {"engine": self._engine, "instruction": self._instruction, "scenes": scenes}

    def play(self, channel: Channel, params: Json) -> Json:
        task = self._tasks[params["task"]]
        question = {
            "kind": "target",
            "seed": trial_seed(params["seed"], params["trial"]),
            "scene": task.metadata["scenario"],
        }
        policy = _policy(task)
        if "<DONE>" not in params["instruction"]:
            # Without these rules, an agent cannot end a conversation.
            policy += f"\n\n{DONE_HEADING}{self._instruction.partition(DONE_HEADING)[2]}"
        if policy != _policy(self._examples[question["scene"]]):
            question["policy"] = policy
        policy_search.use_in_this_thread(
            self._typesense.search_through(channel) if self._typesense else policy_search.search_locally
        )
        with closing(World(task)) as world:
            return asyncio.run(conversation.play(task, world, channel, question, params["maxSteps"]))


def _policy(task: Any) -> str:
    return merge_bot_instructions(task.scenario.bot_instructions, task.bot_instructions) or ""


def _scene(task: Any) -> Json:
    tools = asyncio.run(World(task).list_tools())
    update_tools_with_client_config(tools, task.scenario.tools)
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema | CLOSED}
        for tool in task.agent.builtin_tools + tools
    ]
    return {"policy": _policy(task), "tools": [{"type": "function", "function": each} for each in functions]}
