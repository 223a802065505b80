import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { readPools } from "../../src/benchmarks/tau2/tasks.js";
import { MODELS } from "../../src/cli/demo/tau2-models.js";
import { type SeenRequest, V101_DATA } from "../support/tau2.js";
import { stageForTest } from "./stage.js";

const reference = process.env.PAWL_PYTHON;

/** Pawl lays out the Target's system message in its own way, and numbers the Target's calls itself. */
function comparable({ role, task, body }: SeenRequest) {
  const messages = body.messages.slice(role === "target" ? 1 : 0).map((message) => ({
    role: message.role,
    content: message.content ?? null,
    calls:
      message.role === "assistant"
        ? (message.tool_calls ?? []).map((call) => [call.function.name, JSON.parse(call.function.arguments)])
        : [],
  }));
  return { role, task, seed: body.seed, tools: body.tools, messages };
}

describe.skipIf(!reference || !V101_DATA)("beside `tau2 run` on the reference engine", () => {
  test.each(["retail", "telecom"] as const)(
    "the simulator, judge and Target of %s are asked the same",
    async (domain) => {
      const set = { "benchmark.seed": 300, "agent.tool_protocol": "native" };
      const { scripted, play } = await stageForTest({ domain, data: V101_DATA, set });
      const tasks = readPools(scripted.dataPath).get("base")?.slice(2, 6) ?? [];
      const asked = () => {
        const requests = scripted.requests.splice(0).map(comparable);
        return tasks.flatMap((id) => requests.filter(({ task }) => task === id));
      };
      for (const task of tasks) await play(task);
      const byPawl = asked();

      const models = ["--agent-llm", `openai/${MODELS.gold}`, "--user-llm", `openai/${MODELS.simulator}`];
      const command = ["-m", "tau2.cli", "run", "--domain", domain, ...models, "--task-ids", ...tasks];
      await promisify(execFile)(reference ?? "", command, {
        cwd: scripted.folder,
        maxBuffer: 100_000_000,
        env: {
          PATH: process.env.PATH,
          PYTHONDONTWRITEBYTECODE: "1",
          TAU2_DATA_DIR: join(scripted.folder, "data"),
          OPENAI_API_KEY: "unused",
          OPENAI_BASE_URL: scripted.url,
          OPENAI_API_BASE: scripted.url,
          // Otherwise LiteLLM fetches its prices.
          LITELLM_LOCAL_MODEL_COST_MAP: "True",
        },
      });

      expect(byPawl.length).toBeGreaterThan(20);
      expect(byPawl).toEqual(asked());
    },
  );
});
