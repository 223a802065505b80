"""Upstream's three model sessions, each answered by Pawl."""

import json
from typing import Any

from thinkingbox.common.chat_types import ParallelToolCall, Text, ToolCall, ToolResponse

from pawl_bridge.channel import Channel, Json, arguments_of
from pawl_bridge.thinkingbox.world import World


class TargetSession:
    """Pawl keeps the Target's conversation, so each message that upstream adds is passed on to it."""

    last_usage = None

    def __init__(self, channel: Channel, world: World, question: Json) -> None:
        self._channel = channel
        self._world = world
        self._question = question
        self.tool_names: set[str] = set()

    def add_tools(self, tools: list[Any]) -> None:
        self.tool_names |= {tool.name for tool in tools}

    def reset_messages(self) -> None:
        pass

    def add_messages(self, messages: list[Any]) -> None:
        for message in messages:
            if isinstance(message, ToolResponse):
                self._channel.tell(self._result_turn(message))
            elif message.role == "user":
                self._channel.tell({"from": "customer", "text": message.content, "calls": []})

    async def get_completion(self) -> list[Any]:
        reply = self._channel.ask(self._question)
        calls = [
            ToolCall(id=call["id"], name=call["name"], arguments=arguments_of(call, "protocol_fault"))
            for call in reply["calls"]
        ]
        # Text beside a call is said aloud here: the customer reads it, and so may the judge.
        said = [Text(role="assistant", content=reply["text"])] if reply["text"] else []
        return [*said, ParallelToolCall(tool_calls=calls)] if calls else said

    def _result_turn(self, response: Any) -> Json:
        # Upstream itself answers the call of a tool that does not exist.
        exists = response.name in self.tool_names
        return {
            "from": "tool",
            "caller": "agent",
            "callId": response.id,
            "name": response.name,
            "result": response.content,
            "error": not exists or json.loads(response.content).keys() == {"error", "tool"},
            "write": exists and self._world.changes.pop(0),
        }


class SimulatorSession:
    def __init__(self, channel: Channel, seed: int) -> None:
        self._channel = channel
        self._seed = seed

    async def get_completion(self, conversation: list[Any], update_conversation: bool) -> list[Any]:
        question = {
            "kind": "simulator",
            "seed": self._seed,
            "keptMessages": 0,
            "newMessages": _chat(conversation),
        }
        return [Text(role="assistant", content=self._channel.ask(question)["text"])]


class JudgeSession:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.checks: list[Json] = []

    def get_completion_sync(self, conversation: list[Any], update_conversation: bool) -> list[Any]:
        yes = self._channel.ask({"kind": "yesOrNo", "messages": _chat(conversation)})["yes"]
        rubric = conversation[-1].content.rpartition("</message>")[2].strip()
        answer = "Yes" if yes else "No"
        self.checks.append(
            {"name": f"judged: {rubric}", "passed": yes, "evidence": f"The judge said {answer}."}
        )
        return [Text(role="assistant", content=answer)]


def _chat(messages: list[Any]) -> list[Json]:
    return [{"role": message.role, "content": message.content} for message in messages]
