"""One episode's tool server, in this process. It takes the place of upstream's `MCPProxyContext`."""

import json
import os
from datetime import datetime, tzinfo
from functools import cache
from importlib import import_module, util
from types import SimpleNamespace
from typing import Any

from fastmcp import Client
from tb_business_ops_servers_202606.utils import sandbox_tools_system
from thinkingbox.common.chat_types import ToolDef
from thinkingbox.common.config_types import merge_init_config
from thinkingbox.tools.client.common import parse_init_response
from thinkingbox.tools.client.worker import convert_and_add_tools

from pawl_bridge.channel import Json
from pawl_bridge.thinkingbox.engine import SERVERS

TOOLS_THAT_READ_THE_CLOCK = ("extend.tools.check_warranty_coverage", "promo.tools.get_promotion_details")

_listed_tools: dict[str, Json] = {}


def make_repeatable(now: datetime) -> None:
    class Frozen(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Any:
            return now.astimezone(tz)

    for tool in TOOLS_THAT_READ_THE_CLOCK:
        vars(import_module(f"{SERVERS}.toolslib.external_retail_toolset.{tool}"))["datetime"] = Frozen
    # Tables are loaded in the order of their files.
    sandbox_tools_system.os = SimpleNamespace(path=os.path, listdir=lambda path: sorted(os.listdir(path)))  # noqa: PTH208
    # Each server builds its tools' schemas when it starts, which takes longer than an episode.
    sandbox_tools_system.get_schema_without_refs = cache(sandbox_tools_system.get_schema_without_refs)


class World:
    session_id = "pawl"

    def __init__(self, task: Any) -> None:
        [(self._name, self._config)] = merge_init_config(task.scenario.world_state, task.init).items()
        self._visible = {tool.name for tool in task.scenario.tools}
        self.init_result: Json = {}
        # Whether each call so far changed the database, until the transcript takes it.
        self.changes: list[bool] = []
        # The final database and the reference's, as `get_effects` compared them.
        self.compared: tuple[Json, Json] = {}, {}
        # A server keeps its state in module globals, so each episode runs the module afresh.
        self._server: Json = {"__name__": f"{SERVERS}.mcp_{self._name}"}
        exec(_server_code(self._server["__name__"]), self._server)

    async def start(self) -> None:
        text = await self._call("__reserved__init", {"config": self._config})
        response = parse_init_response(text)
        if not response.success:
            raise RuntimeError(f"{self._name} could not be set up: {text}")
        self.init_result[self._name] = response.obj

    async def list_tools(self) -> list[Any]:
        if self._name not in _listed_tools:
            listed: Json = {}
            async with Client(self._server["mcp"]) as client:
                convert_and_add_tools(listed, await client.list_tools())
            _listed_tools[self._name] = listed
        return [
            ToolDef(name=name, description=tool["description"] or "", input_schema=tool["inputSchema"])
            for name, tool in _listed_tools[self._name].items()
            if name in self._visible
        ]

    async def call_tool(self, name: str, /, **arguments: Any) -> str:
        # Upstream marks no tool as a write, but its database replaces each table that it changes.
        tables = self._server["sandbox_system"].db._store
        before = dict(tables)
        result = await self._call(name, arguments)
        self.changes.append(any(table is not before.get(model) for model, table in tables.items()))
        return result

    async def get_effects(self) -> Json:
        compare = self._server["calculate_deep_diff"]

        def keep_and_compare(mine: Json, theirs: Json) -> Any:
            self.compared = mine, theirs
            return compare(mine, theirs)

        self._server["calculate_deep_diff"] = keep_and_compare
        return {self._name: json.loads(await self._call("__reserved__geteffects", {}))}

    def close(self) -> None:
        """FastMCP caches the server's functions, and with them its globals."""
        self._server.clear()

    async def _call(self, name: str, arguments: Json) -> str:
        tool = await self._server["mcp"].get_tool(name)
        # Through JSON, as over MCP, so that no episode shares an object with its task.
        return str(await tool.fn(**json.loads(json.dumps(arguments, default=_iso_format))))


def _iso_format(moment: datetime) -> str:
    return moment.isoformat()


@cache
def _server_code(module: str) -> Any:
    spec: Any = util.find_spec(module)
    return spec.loader.get_code(module)
