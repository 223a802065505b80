// Pawl against the same engine's `tau2 run`: one endpoint that answers at once, the same conversations.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { MODELS } from "../dist/cli/demo/tau2-models.js";
import { table } from "../dist/core/terminal.js";
import { measure } from "./processes.mjs";
import { benchThinkingBox } from "./thinkingbox.mjs";
import { inWorld, verdict } from "./world.mjs";

const TARGETS = { airline: 10, retail: 8, telecom: 1.5, banking_knowledge: 5 };
const CONCURRENCY = "8";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    trials: { type: "string", default: "4" },
    sample: { type: "string" },
    slips: { type: "boolean" },
    "pawl-only": { type: "boolean" },
  },
});
// The gold agent passes every task. One that slips shows that the two agree on failures as well.
const agent = options.slips ? MODELS.learner : MODELS.gold;
const chosen = positionals.length > 0 ? positionals : [...Object.keys(TARGETS), "thinkingbox"];
const domains = chosen.filter((name) => name !== "thinkingbox");
const hasReference = process.env.PAWL_PYTHON && process.env.TAU2_DATA_DIR;
if (domains.length > 0 && !options["pawl-only"] && !hasReference) {
  console.error(
    "The benchmark runs `tau2 run`, so it needs a whole τ²-bench v1.0.1.\n" +
      "Set PAWL_PYTHON to its interpreter and TAU2_DATA_DIR to its data, or pass --pawl-only.",
  );
  process.exit(2);
}

async function runUpstream(domain, { folder, data, url }) {
  const args = [
    ["-m", "tau2.cli", "run", "--domain", domain, "--task-split-name", "base", "--save-to", "bench"],
    ["--seed", "0", "--num-trials", options.trials, "--max-concurrency", CONCURRENCY],
    ["--agent-llm", `openai/${agent}`, "--user-llm", `openai/${MODELS.simulator}`],
    domain === "banking_knowledge" ? ["--retrieval-config", "bm25"] : [],
    options.sample ? ["--num-tasks", options.sample] : [],
  ];
  // Its judge cannot be given an endpoint, and LiteLLM would fetch a price list.
  const env = {
    ...process.env,
    TAU2_DATA_DIR: data,
    OPENAI_API_BASE: url,
    OPENAI_API_KEY: "none",
    LITELLM_LOCAL_MODEL_COST_MAP: "True",
  };
  const cost = await measure(process.env.PAWL_PYTHON, args.flat(), { cwd: folder, env });
  const { simulations } = JSON.parse(
    readFileSync(join(data, "simulations", "bench", "results.json"), "utf8"),
  );
  const rewards = {};
  for (const { task_id, trial, reward_info } of simulations) {
    rewards[task_id] ??= [];
    rewards[task_id][trial] = reward_info?.reward;
  }
  return { ...cost, rewards };
}

async function runPawl({ config, pawl }) {
  const flags = ["--split", "all", "--benchmark.trials", options.trials, "--run.concurrency", CONCURRENCY];
  const cost = await pawl(
    "eval",
    "--config",
    config,
    "--json",
    "--yes",
    "--agent.llm.model_name",
    agent,
    ...flags,
  );
  return { ...cost, rewards: JSON.parse(cost.stdout).evaluation.tasks };
}

const figures = ({ wall, cpu, mb }) => [`${wall.toFixed(1)} s`, `${cpu.toFixed(1)} s`, `${mb.toFixed(0)} MB`];

for (const domain of domains) {
  if (domain === "banking_knowledge" && !hasReference) {
    console.log(`${domain}: skipped. Set PAWL_PYTHON and TAU2_DATA_DIR to run it.\n`);
    continue;
  }
  let calls = 0;
  await inWorld(
    domain,
    () => calls++,
    async (world) => {
      const pawl = await runPawl(world);
      const pawlCalls = calls;
      const rows = [
        [
          `${domain}: ${Object.values(pawl.rewards).flat().length} episodes, ${calls} calls`,
          "wall",
          "CPU",
          "memory",
        ],
      ];
      rows.push(["pawl eval", ...figures(pawl)]);
      for (const { name, cpu, peakMb } of pawl.processes.filter(({ cpu }) => cpu >= 0.1)) {
        rows.push([`  ${name}`, "", `${cpu.toFixed(1)} s`, `${peakMb.toFixed(0)} MB`]);
      }
      if (options["pawl-only"]) return console.log(`${table(rows)}\n`);

      const upstream = await runUpstream(domain, world);
      const tasks = Object.keys(options.sample ? upstream.rewards : pawl.rewards);
      deepStrictEqual(Object.fromEntries(tasks.map((id) => [id, pawl.rewards[id]])), upstream.rewards);
      if (!options.sample) {
        deepStrictEqual(calls - pawlCalls, pawlCalls, "The two made different numbers of model calls.");
      }
      rows.push([`tau2 run${options.sample ? `, ${tasks.length} tasks` : ""}`, ...figures(upstream)]);
      // Times are compared for one episode.
      const scale = Object.keys(pawl.rewards).length / tasks.length;
      const ratios = [
        (scale * upstream.wall) / pawl.wall,
        (scale * upstream.cpu) / pawl.cpu,
        upstream.mb / pawl.mb,
      ];
      rows.push(["tau2 run ÷ Pawl", ...ratios.map((ratio) => `${ratio.toFixed(2)}×`)]);
      const passed = Object.values(pawl.rewards).flat().filter(Boolean).length;
      console.log(
        `${table(rows)}\nThe rewards agree, and ${passed} episodes passed. The models were scripted.`,
      );
      const target = TARGETS[domain];
      console.log(options.trials === "4" ? `${verdict(`${target}×`, ratios[0] >= target)}\n` : "");
    },
  );
}

if (chosen.includes("thinkingbox"))
  await benchThinkingBox({ sample: options.sample, pawlOnly: options["pawl-only"] });

if (positionals.length === 0) await import("./agents.mjs");
