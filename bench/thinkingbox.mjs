// Pawl on all of ThinkingBox-Bench against `tb infer` on a sample: one endpoint, the same conversations.
import { deepStrictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, parseDocument, stringify } from "yaml";
import { TEST_LIST } from "../dist/benchmarks/thinkingbox/published.js";
import { startEndpoint } from "../dist/cli/demo/endpoint.js";
import { digest } from "../dist/core/digest.js";
import { table } from "../dist/core/terminal.js";
import { MODELS, readCases, thinkingBoxScript } from "../test/thinkingbox/scripted.mjs";
import { followTree, measure } from "./processes.mjs";
import { pawlIn, verdict } from "./world.mjs";

const { THINKINGBOX_PYTHON: python, THINKINGBOX_DATA: data } = process.env;
const TB = ["-m", "thinkingbox.cli.main"];
const CONCURRENCY = 8;

/** A copy of the tasks with no policy documents, so that upstream's servers need no Typesense. */
function datasetWithoutSearch(folder) {
  const dataset = join(folder, "dataset");
  cpSync(join(data, "dataset"), dataset, { recursive: true });
  for (const name of readdirSync(join(dataset, "scenario"))) {
    const file = join(dataset, "scenario", name);
    const scenario = parseDocument(readFileSync(file, "utf8"));
    const sources = ["world_state", name.replace(".yaml", ""), "sources"];
    if (!scenario.hasIn(sources)) continue;
    scenario.setIn(sources, []);
    writeFileSync(file, scenario.toString());
  }
  return dataset;
}

async function startProxy() {
  const args = [
    "mcp-start",
    "--host",
    "127.0.0.1",
    "--port",
    "0",
    "--servers",
    join(data, "servers", "servers.yaml"),
  ];
  const child = spawn(python, [...TB, ...args], { stdio: ["ignore", "ignore", "pipe"] });
  let output = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => {
      output = (output + text).slice(-3000);
      const [, found] = /running on (http:\S+)/.exec(output) ?? [];
      if (found) resolve(found);
    });
    child.on("exit", () => reject(new Error(`tb mcp-start failed:\n${output}`)));
  });
  return { url, child };
}

async function runUpstream(folder, url, ids) {
  const proxy = await startProxy();
  const servers = followTree(proxy.child.pid);
  let [cpu, mb] = [0, 0];
  const timer = setInterval(() => {
    const now = servers.sample();
    [cpu, mb] = [now.cpu, Math.max(mb, now.mb)];
  }, 100);
  try {
    const model = (deployment) => ({ type: "aoai", deployment, endpoint_url: `${url}/chat/completions` });
    const config = {
      mcp_proxy: { endpoint_url: proxy.url, timeout: 300 },
      orchestrator: { type: "thinkingbox", agent_model: model(MODELS.gold) },
      judge_model: model(MODELS.judge),
      user_model: model(MODELS.simulator),
    };
    writeFileSync(join(folder, "tb.yaml"), stringify(config));
    writeFileSync(join(folder, "list.yaml"), stringify(ids));
    const args = [
      ["infer", "-c", "tb.yaml", "--dataset", datasetWithoutSearch(folder), "--agent", "think"],
      ["--test-list", "list.yaml", "--batch-size", String(CONCURRENCY), "--output", "tb.jsonl"],
    ];
    const cost = await measure(python, [...TB, ...args.flat()], { cwd: folder });
    const lines = readFileSync(join(folder, "tb.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const failed = lines.find(({ is_system_error }) => is_system_error);
    if (failed) throw new Error(`tb infer failed on ${failed.uid}: ${JSON.stringify(failed.metadata.error)}`);
    const rewards = Object.fromEntries(lines.map(({ uid, test_result }) => [uid, [test_result?.reward]]));
    return { wall: cost.wall, cpu: cost.cpu + cpu, mb: cost.mb + mb, rewards };
  } finally {
    clearInterval(timer);
    proxy.child.kill();
    await once(proxy.child, "exit");
  }
}

async function runPawl(folder, url) {
  const llm = (model_name) => ({ llm: { model_name, base_url: url } });
  const roles = { user_simulator: llm(MODELS.simulator), judge: llm(MODELS.judge) };
  const experiment = {
    run: { concurrency: CONCURRENCY },
    benchmark: { name: "thinkingbox", python, data_path: data, ...roles },
    agent: { tool_protocol: "native", ...llm(MODELS.gold) },
  };
  writeFileSync(join(folder, "experiment.yaml"), stringify(experiment));
  const cost = await pawlIn(folder)("eval", "--config", "experiment.yaml", "--json", "--yes");
  return { ...cost, rewards: JSON.parse(cost.stdout).evaluation.tasks };
}

/** What a request shows that both programs must show alike. They lay out the agent's system prompt differently. */
function shown({ model, messages, tools = [] }) {
  if (model !== MODELS.gold) return JSON.stringify(messages.map(({ role, content }) => [role, content]));
  // Upstream runs with no policy search here, and with the real clock.
  const differs = messages
    .flatMap((message) => message.tool_calls ?? [])
    .map((call) =>
      /search_policy$|^check_warranty_coverage$|^get_promotion_details$/.test(call.function.name),
    );
  const results = messages.filter(({ role }) => role === "tool").filter((_, index) => !differs[index]);
  const said = [...messages.filter(({ role }) => role === "user"), ...results];
  const schemas = tools.map(({ function: { name, description, parameters } }) => [
    name,
    description,
    parameters,
  ]);
  return JSON.stringify([said.map(({ content }) => content), schemas]);
}

export async function benchThinkingBox({ sample = "20", pawlOnly }) {
  if (!python || !data) {
    return console.log("thinkingbox: skipped. Set THINKINGBOX_PYTHON and THINKINGBOX_DATA to run it.\n");
  }
  const ids = parse(readFileSync(join(data, TEST_LIST), "utf8"));
  const chosen = ids.filter((_, index) => index % Math.ceil(ids.length / Number(sample)) === 0);
  const script = thinkingBoxScript(readCases(python, data, ids));
  const pawlRequests = new Set();
  let see = (request) => pawlRequests.add(digest(request));
  const endpoint = await startEndpoint((request) => {
    see(shown(request.body));
    return script(request);
  });
  const folder = mkdtempSync(join(tmpdir(), "pawl-bench-"));
  try {
    const perEpisode = ({ wall, cpu, mb, rewards }) => {
      const episodes = Object.keys(rewards).length;
      return { episodes, wall: wall / episodes, cpu: cpu / episodes, mb };
    };
    const row = (name, { episodes, wall, cpu, mb }) => [
      name,
      String(episodes),
      `${wall.toFixed(3)} s`,
      `${cpu.toFixed(3)} s`,
      `${mb.toFixed(0)} MB`,
    ];
    const pawl = await runPawl(folder, endpoint.url);
    const ours = perEpisode(pawl);
    const rows = [["thinkingbox", "episodes", "wall each", "CPU each", "memory"], row("pawl eval", ours)];
    if (pawlOnly) return console.log(`${table(rows)}\n`);

    const unmatched = [];
    see = (request) => pawlRequests.has(digest(request)) || unmatched.push(request);
    const upstream = await runUpstream(folder, endpoint.url, chosen);
    deepStrictEqual(upstream.rewards, Object.fromEntries(chosen.map((id) => [id, pawl.rewards[id]])));
    deepStrictEqual(
      unmatched.length,
      0,
      `Only tb infer made this model call: ${unmatched[0]?.slice(0, 3000)}`,
    );
    const theirs = perEpisode(upstream);
    const ratios = ["wall", "cpu", "mb"].map((what) => `${(theirs[what] / ours[what]).toFixed(2)}×`);
    console.log(table([...rows, row("tb infer", theirs), ["tb infer ÷ Pawl", "", ...ratios]]));
    console.log("The rewards and the requests agree. The models were scripted.");
    console.log(`${verdict("20× under 1.5 GB", theirs.wall / ours.wall >= 20 && ours.mb < 1500)}\n`);
  } finally {
    await endpoint.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
