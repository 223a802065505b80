"""τ²-bench on the bridge."""

from pawl_bridge.benchmark import Benchmark
from pawl_bridge.channel import Json
from pawl_bridge.tau2 import engine


def load(params: Json) -> Benchmark:
    found = engine.prepare(params["domain"])
    from pawl_bridge.tau2.benchmark import Tau2

    return Tau2(found, params)
