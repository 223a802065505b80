// Scripted models for ThinkingBox, for the tests and `npm run bench`. Each reply follows from its request alone.
import { execFileSync } from "node:child_process";

export const MODELS = {
  /** Makes the task's golden tool calls, in the native protocol. */
  gold: "scripted-gold",
  idle: "scripted-idle",
  simulator: "scripted-customer",
  /** Always says yes. */
  judge: "scripted-judge",
};

const PRINT_CASES = `
import json, sys, yaml
from thinkingbox.common.hydrator import iter_cases_by_names

yaml.safe_load = lambda text: yaml.load(text, yaml.CSafeLoader)
cases = [
    {
        "id": task.uid,
        "facts": [task.query, task.user_context],
        "calls": init["golden_test_case"]["tool_interactions"],
    }
    for task in iter_cases_by_names(sorted(json.load(sys.stdin)), sys.argv[1] + "/dataset", "think")
    for init in task.init.values()
]
print(json.dumps(cases, default=lambda date: date.isoformat()))
`;

/**
 * Each task's golden calls, and what its customer knows, as upstream reads them.
 * @returns {{ id: string, facts: string[], calls: { tool: string, parameters?: object }[] }[]}
 */
export function readCases(python, data, ids) {
  const options = { input: JSON.stringify(ids), encoding: "utf8", maxBuffer: 2 ** 28 };
  return JSON.parse(execFileSync(python, ["-c", PRINT_CASES, data], options));
}

/** The agent asks for a case number, which the customer gives. Then the agent knows its task. */
export function thinkingBoxScript(cases) {
  return ({ body: { model, messages } }) => {
    if (model === MODELS.judge) return { content: "Yes" };
    if (model === MODELS.idle) return { content: "Sorry, I cannot help with that. <DONE>" };
    if (model === MODELS.simulator) {
      // Upstream escapes a few words that its prompt uses.
      const prompt = messages.at(-1).content.replaceAll(" (escaped)", "");
      const number = cases.findIndex(({ facts }) => facts.every((fact) => prompt.includes(fact)));
      return { content: `User: "It is case ${number}."` };
    }
    const answer = messages.filter(({ role }) => role === "user")[1];
    if (!answer) return { content: "What is your case number?" };
    const { calls } = cases[/^It is case (\d+)\.$/.exec(answer.content)[1]];
    const call = calls[messages.filter(({ role }) => role === "tool").length];
    if (!call) return { content: "That is all done. <DONE>" };
    return { toolCalls: [{ name: call.tool, arguments: call.parameters ?? {} }] };
  };
}
