"""What can be said of an episode beyond its reward. None of it changes the reward."""

import json
from typing import Any

from tau2.data_model.message import ToolCall

from pawl_bridge.channel import Json
from pawl_bridge.tau2.differences import Call, database_differences, write_labels
from pawl_bridge.tau2.domain import Domain
from pawl_bridge.tau2.wire import calls_and_results


def findings(domain: Domain, task: Any, environment: Any, trajectory: list[Any], reward_info: Any) -> Json:
    criteria = task.evaluation_criteria
    if criteria is None:
        return {"checks": [], "labels": [], "unchecked": ["everything: the task has no criteria"]}
    basis = {kind.value for kind in criteria.reward_basis}
    evaluated = reward_info is not None and reward_info.reward_breakdown is not None
    checks: list[Json] = []
    labels: list[Json] = []
    differences: list[str] = []
    if not (evaluated and _world_is_right(reward_info)):
        reference, expected = _play_reference(domain, task)
        differences = database_differences(environment, reference)
        if differences:
            made = domain.writes(task, _successful_calls(domain, trajectory))
            labels += write_labels(made, domain.writes(task, expected), differences)
    if evaluated:
        checks = _checks(reward_info, basis, differences)
        labels += _facts_not_told(reward_info) + _failed_checks(checks)
    return {"checks": checks, "labels": labels, "unchecked": _unchecked(criteria, basis)}


def _world_is_right(reward_info: Any) -> bool:
    return all(reward_info.reward_breakdown.get(kind, 1) == 1 for kind in ("DB", "ENV_ASSERTION", "ACTION"))


def _successful_calls(domain: Domain, trajectory: list[Any]) -> list[Call]:
    return [
        Call(result.requestor, call.name, call.arguments)
        for call, result in calls_and_results(trajectory)
        if not domain.is_refusal(result)
    ]


def _play_reference(domain: Domain, task: Any) -> tuple[Any, list[Call]]:
    """The world after the reference actions, and those of them that succeeded."""
    environment = domain.environment(task)
    state = task.initial_state
    history = (state.message_history if state else None) or []
    if state:
        environment.set_state(state.initialization_data, state.initialization_actions, history)
    calls = _successful_calls(domain, history)
    for action in task.evaluation_criteria.actions or []:
        call = ToolCall(id="", name=action.name, arguments=action.arguments, requestor=action.requestor)
        # A few reference writes are refused by their own tool, so no agent is expected to make them.
        if not domain.is_refusal(environment.get_response(call)):
            calls.append(Call(action.requestor, action.name, action.arguments))
    return environment, calls


def _checks(info: Any, basis: set[str], differences: list[str]) -> list[Json]:
    checks: list[tuple[str, bool, str]] = []
    if "DB" in basis and info.db_check:
        matches = info.db_check.db_match
        evidence = "It equals the reference's." if matches else "\n".join(differences)
        checks.append(("final database", matches, evidence or "It differs from the reference's."))
    if "ENV_ASSERTION" in basis:
        for check in info.env_assertions or []:
            assertion = check.env_assertion
            evidence = f"{json.dumps(assertion.arguments)} must give {json.dumps(assertion.assert_value)}"
            checks.append((f"assertion: {assertion.func_name}", check.met, evidence))
    if "ACTION" in basis:
        for check in info.action_checks or []:
            checks.append(
                (f"action: {check.action.name}", check.action_match, check.action.get_func_format())
            )
    if "COMMUNICATE" in basis:
        checks += [(f"told: {c.info}", c.met, c.justification) for c in info.communicate_checks or []]
    if "NL_ASSERTION" in basis:
        checks += [(f"judged: {c.nl_assertion}", c.met, c.justification) for c in info.nl_assertions or []]
    return [{"name": name, "passed": passed, "evidence": evidence} for name, passed, evidence in checks]


def _facts_not_told(info: Any) -> list[Json]:
    """Retail lists the facts to tell as well, but leaves it to the judge whether they were."""
    if all(info.reward_breakdown.get(kind, 1) == 1 for kind in ("COMMUNICATE", "NL_ASSERTION")):
        return []
    return [
        {"kind": "fact_not_told", "detail": f"The agent never said {json.dumps(check.info)}."}
        for check in info.communicate_checks or []
        if not check.met
    ]


def _failed_checks(checks: list[Json]) -> list[Json]:
    """The database and the facts to tell have labels of their own."""
    return [
        {"kind": "failed_check", "detail": f"{check['name']}: {check['evidence']}"}
        for check in checks
        if not check["passed"] and check["name"].startswith(("assertion:", "action:", "judged:"))
    ]


def _unchecked(criteria: Any, basis: set[str]) -> list[str]:
    judged = "NL_ASSERTION" in basis and criteria.nl_assertions
    told = "COMMUNICATE" in basis and criteria.communicate_info
    gaps = {
        "the final database, beyond the task's assertions": "DB" not in basis,
        "the task's natural-language criteria": criteria.nl_assertions and not judged,
        "anything that the agent said": not judged and not told,
        "what the agent said, beyond the task's listed facts or criteria": judged or told,
        "the policy's procedure, such as checking identity and asking before a write": True,
    }
    return [gap for gap, applies in gaps.items() if applies]
