"""ThinkingBox-Bench on the bridge."""

from pathlib import Path

from pawl_bridge.benchmark import Benchmark
from pawl_bridge.channel import Json
from pawl_bridge.thinkingbox import engine


def load(params: Json) -> Benchmark:
    found = engine.prepare(Path(params["folder"]))
    from pawl_bridge.thinkingbox.benchmark import ThinkingBox

    return ThinkingBox(found, params)
