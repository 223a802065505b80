"""One domain of τ²-bench, as the bridge's server sees it."""

from tau2.agent.llm_agent import AGENT_INSTRUCTION

from pawl_bridge.benchmark import reading_data
from pawl_bridge.channel import Channel, Json
from pawl_bridge.tau2.conversation import Conversation, take_over_model_calls
from pawl_bridge.tau2.domain import Domain
from pawl_bridge.tau2.engine import Engine


class Tau2:
    def __init__(self, engine: Engine, params: Json) -> None:
        self._engine = engine
        take_over_model_calls()
        fast = params["fastPath"] and engine.unmodified
        with reading_data():
            self._domain = _load_domain(params, fast=fast)

    def describe(self) -> Json:
        return {
            "engine": self._engine.describe(),
            "instruction": AGENT_INSTRUCTION,
            "scenes": {self._domain.name: self._domain.scene()},
        }

    def play(self, channel: Channel, params: Json) -> Json:
        return Conversation(self._domain, channel, params).play()


def _load_domain(params: Json, *, fast: bool) -> Domain:
    if params["domain"] != "banking_knowledge":
        return Domain(params["domain"], params["folder"], params["guidelines"], fast=fast)
    from pawl_bridge.tau2.banking import Banking

    return Banking(params["folder"], params["guidelines"], params["retrievalConfig"], fast=fast)
