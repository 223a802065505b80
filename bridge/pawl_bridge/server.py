"""The methods that Pawl calls.

`load` comes first. `start` begins a conversation in a thread of its own, and is answered when that has a
question for a model or an outcome. `answer` gives it the model's reply, and is answered in the same way.
`abandon` ends its thread. So the bridge works only while a request is open, and Pawl can time each one.
"""

import faulthandler
import gc
import json
import threading
import traceback
from importlib import import_module
from typing import Any, BinaryIO

from pawl_bridge.benchmark import Benchmark, ServiceDown, UnreadableDataError, WrongEngineError
from pawl_bridge.channel import Abandoned, Channel, Json

PYTHON_ERROR = -32000
ERROR_CODES: dict[type, int] = {WrongEngineError: -32001, UnreadableDataError: -32002, ServiceDown: -32003}


class Server:
    _benchmark: Benchmark

    def __init__(self, module: str, responses: BinaryIO) -> None:
        self._module = module
        self._responses = responses
        self._writing = threading.Lock()
        self._channels: dict[int, Channel] = {}
        self._tracing = False

    def serve(self, requests: BinaryIO) -> None:
        for text in requests:
            request = json.loads(text)
            method, params, request_id = request["method"], request["params"], request.get("id")
            if "traceAfterSeconds" in params:
                # This timer needs no interpreter lock, so it can say where a busy tool is stuck.
                self._tracing = True
                faulthandler.dump_traceback_later(params["traceAfterSeconds"])
            if method == "load":
                self._load(request_id, params)
            elif method == "start":
                channel = self._channels[params["conversation"]] = Channel(request_id, self._succeed)
                threading.Thread(target=self._play, args=(channel, params), daemon=True).start()
            elif method == "answer":
                self._channels[params["conversation"]].answer(request_id, params["reply"])
            elif method == "abandon" and (abandoned := self._channels.get(params["conversation"])):
                abandoned.abandon()

    def _load(self, request_id: int, params: Json) -> None:
        gc.disable()
        try:
            self._benchmark = import_module(self._module).load(params)
            self._succeed(request_id, self._benchmark.describe())
        except BaseException as error:
            self._fail(request_id, error)
        # A database can be a million objects that never become garbage.
        gc.freeze()
        gc.enable()

    def _play(self, channel: Channel, params: Json) -> None:
        try:
            channel.send({"kind": "outcome", **self._benchmark.play(channel, params)})
        except Abandoned:
            pass
        except BaseException as error:
            self._fail(channel.request_id, error)
        finally:
            del self._channels[params["conversation"]]

    def _succeed(self, request_id: int, result: Json) -> None:
        self._send({"id": request_id, "result": result})

    def _fail(self, request_id: int, error: BaseException) -> None:
        code = ERROR_CODES.get(type(error), PYTHON_ERROR)
        message = traceback.format_exc(limit=-6) if code == PYTHON_ERROR else str(error)
        self._send({"id": request_id, "error": {"code": code, "message": message}})

    def _send(self, response: dict[str, Any]) -> None:
        if self._tracing:
            faulthandler.cancel_dump_traceback_later()
        # The first line break ends any stray output that was printed without one.
        text = "\n" + json.dumps({"jsonrpc": "2.0", **response}, allow_nan=False) + "\n"
        with self._writing:
            self._responses.write(text.encode())
            self._responses.flush()
