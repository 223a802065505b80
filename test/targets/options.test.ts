import { expect, test } from "vitest";
import { targetFor } from "../../src/agents/registry.js";
import { experimentFor } from "../desk/rig.js";

const http = { name: "http", url: "http://localhost:3000/chat" };

async function checked(agent: object) {
  const experiment = await experimentFor("desk", undefined, 30, agent);
  await targetFor(experiment.agent).check?.(experiment.agent);
  return experiment.agent;
}

test.each([
  [{ name: "http" }, "agent.url is missing"],
  [{ url: http.url }, "agent.url is for http, and this agent is miniagent"],
  [{ ...http, url: "localhost:3000" }, "agent.url must start with http://"],
  [{ ...http, headers: { Authorization: "Bearer abc" } }, "gives Authorization as plain text"],
  [
    { ...http, headers: { Authorization: "$" + "{PAWL_TEST_UNSET}" } },
    "needs PAWL_TEST_UNSET, which is not set",
  ],
  [{ ...http, headers: { "X Team": "blue" } }, "cannot be sent as an HTTP header"],
  [{ ...http, varying: ["("] }, "is not a regular expression"],
  [{ ...http, varying: ["\\d*"] }, "matches empty text"],
  [{ ...http, listen: "localhost:99999" }, "agent.listen is not an address"],
  [{ ...http, public_url: "host:80" }, "agent.public_url must be an http://"],
  [{ name: "command" }, "agent.command is missing"],
  [{ name: "command", command: "python agent.py" }, "there is no program named python agent.py"],
  [{ name: "command", command: "node", cwd: "nowhere" }, "nowhere, is not on this host"],
])("%j is refused", async (agent, message) => {
  await expect(checked(agent)).rejects.toThrow(message);
});

test.each([
  [8700, "127.0.0.1:8700"],
  ["0.0.0.0", "0.0.0.0:0"],
  ["[::1]:8700", "[::1]:8700"],
])("agent.listen %s means %s", async (listen, address) => {
  expect(await checked({ ...http, listen })).toMatchObject({ listen: address });
});
