// Pawl against the same engine's `tau2 run`: one endpoint that answers at once, the same conversations.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { MODELS } from "../dist/cli/demo/tau2-models.js";
import { table } from "../dist/core/terminal.js";
import { measure } from "./processes.mjs";
import { inWorld, verdict } from "./world.mjs";

const TARGETS = { airline: 10, retail: 8, telecom: 1.5 };
const CONCURRENCY = "8";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    trials: { type: "string", default: "4" },
    slips: { type: "boolean" },
    "pawl-only": { type: "boolean" },
  },
});
// The gold agent passes every task. One that slips shows that the two agree on failures as well.
const agent = options.slips ? MODELS.learner : MODELS.gold;
if (!options["pawl-only"] && !(process.env.PAWL_PYTHON && process.env.TAU2_DATA_DIR)) {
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

for (const domain of positionals.length > 0 ? positionals : Object.keys(TARGETS)) {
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
      deepStrictEqual(pawl.rewards, upstream.rewards);
      deepStrictEqual(calls - pawlCalls, pawlCalls, "The two made different numbers of model calls.");
      rows.push(["tau2 run", ...figures(upstream)]);
      rows.push([
        "tau2 run ÷ Pawl",
        ...["wall", "cpu", "mb"].map((what) => `${(upstream[what] / pawl[what]).toFixed(2)}×`),
      ]);
      const passed = Object.values(pawl.rewards).flat().filter(Boolean).length;
      console.log(
        `${table(rows)}\nThe rewards agree, and ${passed} episodes passed. The models were scripted.`,
      );
      const target = TARGETS[domain];
      console.log(
        options.trials === "4" ? `${verdict(`${target}×`, upstream.wall / pawl.wall >= target)}\n` : "",
      );
    },
  );
}
