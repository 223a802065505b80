"""One conversation's connection to Pawl. `src/benchmarks/python/protocol.ts` has each message's schema."""

import json
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

Json = dict[str, Any]


class Abandoned(BaseException):
    """Pawl has left the conversation. No `Exception`, since upstream catches those."""


class Ended(BaseException):
    """A model ended the conversation. Pawl knows why, unless this has a termination and a reason."""

    def __init__(self, termination: str | None = None, reason: str | None = None) -> None:
        self.termination = termination
        self.reason = reason


class Channel:
    def __init__(self, request_id: int, respond: Callable[[int, Json], None]) -> None:
        self.request_id = request_id
        self._respond = respond
        self._answers: SimpleQueue[tuple[int, Json] | None] = SimpleQueue()
        self._turns: list[Json] = []
        self._reported_seconds = 0.0

    def tell(self, turn: Json) -> None:
        """Adds any turn but the Target's own replies to the transcript. It travels with the next question."""
        self._turns.append(turn)

    def ask(self, question: Json) -> Json:
        self.send(question)
        answer = self._answers.get()
        if answer is None:
            raise Abandoned
        self.request_id, reply = answer
        if "ended" in reply:
            raise Ended
        return reply

    def read(self, name: str, arguments: Json, perform: Callable[[], str]) -> str:
        """A call to a server outside this process. Once it is in the journal, it is not made again."""
        reply = self.ask({"kind": "read", "name": name, "arguments": json.dumps(arguments)})
        if "perform" in reply:
            reply = self.ask({"kind": "performed", "result": perform()})
        return str(reply["result"])

    def send(self, following: Json) -> None:
        """Answers the open request, with a question or the outcome."""
        seconds = time.thread_time()
        ms = (seconds - self._reported_seconds) * 1000
        turns, self._turns, self._reported_seconds = self._turns, [], seconds
        self._respond(self.request_id, {"turns": turns, "ms": ms, "next": following})

    def answer(self, request_id: int, reply: Json) -> None:
        self._answers.put((request_id, reply))

    def abandon(self) -> None:
        self._answers.put(None)


def arguments_of(call: Json, fault: str) -> Json:
    """A model's tool call has its arguments as text. `fault` is the termination if they are no object."""
    try:
        arguments = json.loads(call["arguments"].strip() or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise Ended(fault, f"The arguments of {call['name']} cannot be read as a JSON object.")
    return arguments
