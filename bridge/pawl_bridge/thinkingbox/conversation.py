"""One episode: upstream's loop, simulator, judge and test, with Pawl in the place of each model."""

from functools import partial
from typing import Any

from thinkingbox.common.agent_session import AgentSession
from thinkingbox.common.agent_user_loop import run_agent_user_loop
from thinkingbox.common.judge import Judge
from thinkingbox.common.testrunner import TestScript

from pawl_bridge.channel import Channel, Ended, Json
from pawl_bridge.thinkingbox.findings import findings
from pawl_bridge.thinkingbox.models import JudgeSession, SimulatorSession, TargetSession
from pawl_bridge.thinkingbox.world import World


async def play(task: Any, world: World, channel: Channel, question: Json, max_steps: int) -> Json:
    """`question` is what to ask Pawl for each of the Target's messages."""
    # Upstream lets an agent call tools for ever.
    task = task.model_copy(update={"max_agent_sim_turns": min(task.max_agent_sim_turns, max_steps)})
    await world.start()
    judge = JudgeSession(channel)
    try:
        played = await run_agent_user_loop(
            task,
            partial(AgentSession.from_config, agent_model=TargetSession(channel, world, question)),
            world,
            user_model=SimulatorSession(channel, question["seed"]),
            store_test_context=True,
        )
        if played.is_system_error:
            raise RuntimeError(played.metadata["error"]["tb"])
        tested = TestScript(task.test_code, Judge(judge), test_uid=task.uid).evaluate_sync(
            played.test_context
        )
    except Ended as ended:
        [effects] = (await world.get_effects()).values()
        ending = {"termination": ended.termination, "reason": ended.reason}
        return {**ending, "reward": None, "breakdown": None, **findings(effects, world.compared, [])}
    [effects] = played.test_context.effects.values()
    if tested.is_system_error:
        raise RuntimeError(effects.get("traceback") or tested.tb)
    hashes = {name: effects[name] for name in ("result_db_hash", "golden_db_hash")}
    return {
        **_ending(played.finish_reason, task),
        "reward": tested.reward,
        "breakdown": {"finish_reason": played.finish_reason, **hashes},
        **findings(effects, world.compared, judge.checks),
    }


def _ending(finish_reason: str, task: Any) -> Json:
    """Upstream tests the database however a conversation ends."""
    limit = {
        "agent_limit": f"the {task.max_agent_sim_turns} steps of agent.max_steps",
        "user_limit": f"the task's {task.max_user_sim_turns} customer replies with no <DONE> from the agent",
    }.get(finish_reason)
    if limit is None:
        return {"termination": "agent_stop", "reason": None}
    return {"termination": "max_steps", "reason": f"The conversation reached {limit}."}
