// Records the fixture of a release, with that release's own code: node record.mjs BUILT_CHECKOUT
// It works in /recorded, which it makes and removes, so that no real path is stored.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";
import { stringify } from "yaml";
import { requestKey } from "./request-key.mjs";

const WORK = "/recorded";
const here = fileURLToPath(new URL(".", import.meta.url));
mkdirSync(WORK);
// Stack traces in histories name the program's folder.
cpSync(resolve(process.argv[2]), join(WORK, "pawl"), { recursive: true, verbatimSymlinks: true });
process.chdir(WORK);

const released = (path) => import(join(WORK, "pawl", "dist", path));
const { respond, startEndpoint } = await released("demo/endpoint.js");
const { refundDeskScript } = await released("demo/refund-desk-script.js");
const { loadCases } = await released("demo/tau2-cases.js");
const { MODELS, tau2Script } = await released("demo/tau2-models.js");
symlinkSync(await (await released("runtime/python.js")).ensurePackagedData(console.error), "tau2-data");
symlinkSync("pawl/node_modules", "node_modules");
cpSync("pawl/config/refund-desk", "desk", { recursive: true });
cpSync("pawl/examples/own-benchmark", "example", { recursive: true });

const RETAIL = "tau2-data/tau2/domains/retail";
const scripts = { tau2: tau2Script(loadCases(RETAIL)), desk: refundDeskScript };
let script;
const endpoint = await startEndpoint((request) => script(request));
const role = (model_name) => ({
  llm: { model_name, base_url: endpoint.url, price: { input: 2, output: 8 } },
});

const tau2 = (train, algorithm) => ({
  run: { output_dir: "./runs", concurrency: 2 },
  benchmark: {
    name: "tau2",
    domain: "retail",
    data_path: RETAIL,
    task_split: "train",
    split_counts: { train, dev: 0, test: 1 },
    user_simulator: role(MODELS.simulator),
  },
  agent: role(MODELS.learner),
  algorithm: { ...algorithm, worker: role(MODELS.optimiser) },
});
const desk = (tool_protocol) => ({
  run: { output_dir: "./runs", concurrency: 1 },
  benchmark: {
    name: "mcp",
    desk: "./desk",
    split_counts: { train: 2, dev: 0, test: 1 },
    user_simulator: role("scripted-simulator"),
    judge: role("scripted-judge"),
  },
  agent: { tool_protocol, ...role("scripted-target") },
  algorithm: { max_steps: 1, num_candidates: 1, worker: role("scripted-optimiser") },
});

const env = {
  PATH: process.env.PATH,
  HOME: process.env.HOME,
  PAWL_HOME: join(WORK, "home"),
  REFUND_DESK_LEDGER: join(WORK, "ledger.db"),
  NODE_OPTIONS: `--import=${join(here, "anonymous.mjs")}`,
};
const ask = (...args) => execFileSync("node", ["pawl/bin/pawl.js", ...args], { env, encoding: "utf8" });
const start = (...args) => spawn("node", ["pawl/bin/pawl.js", ...args], { env, stdio: "inherit" });
const exits = async (status, child) => assert.equal((await once(child, "exit"))[0], status);
function run(id, experiment) {
  writeFileSync(`${id}.yaml`, stringify(experiment));
  return start("run", "--config", `${id}.yaml`, "--run-id", id);
}

/** Follows `normal` until a candidate's Target is in mid-conversation, and `instead` from then on. */
function untilMidRound(normal, instead) {
  let [proposed, reached] = [false, false];
  return (request) => {
    const { model, messages } = request.body;
    proposed ||= model.includes("optimiser");
    reached ||= proposed && /learner|target/.test(model) && messages.length >= 8;
    return reached ? instead() : normal(request);
  };
}
const refuse = () => respond(401, { error: { message: "Incorrect API key provided." } });

script = scripts.tau2;
await exits(0, run("tau2", tau2(2, { max_steps: 1, num_candidates: 1 })));
ask("audit", "export", "tau2");

// Held and resumed once, so that its history has a person's decision.
script = untilMidRound(scripts.desk, refuse);
await exits(3, run("desk", desk("native")));
script = scripts.desk;
await exits(0, start("resume", "desk"));
ask("audit", "export", "desk");

script = untilMidRound(scripts.desk, refuse);
await exits(3, run("held", desk("text")));

let waiting = 0;
script = untilMidRound(scripts.tau2, () => new Promise(() => waiting++));
const doomed = run("killed", tau2(6, { max_steps: 2, num_candidates: 2, selection: "race" }));
while (waiting < 2) await sleep(50);
await sleep(500);
doomed.kill("SIGKILL");
await sleep(3_000);

const expected = { exports: Object.keys(await released("index.js")), help: {}, status: {}, resumed: {} };
for (const id of ["tau2", "desk", "held", "killed"])
  expected.status[id] = JSON.parse(ask("status", id, "--json"));
for (const commands = [""]; commands.length > 0; ) {
  const command = commands.shift();
  const help = ask(...command.split(" ").filter(Boolean), "--help");
  expected.help[command] = help;
  for (const [, name] of help.split("Commands:")[1]?.matchAll(/^ {2}(\w+)/gm) ?? [])
    if (name !== "help") commands.push(`${command} ${name}`.trim());
}
ask("init", "init.yaml");

const DATABASES = ["home/pawl.db", "home/temporal.db", "ledger.db"];
mkdirSync("kept/home", { recursive: true });
for (const file of DATABASES) {
  new Database(file).exec("pragma wal_checkpoint(truncate)").close();
  cpSync(file, join("kept", file));
}
// The server signs its own tasks with the real host name. A name of the same length keeps the file valid.
const signed = readFileSync("kept/home/temporal.db", "latin1");
const unsigned = signed.replace(
  new RegExp(`(?<=@)${hostname()}|${hostname()}(?=:[0-9a-f]{8}-)`, "g"),
  (name) => "x".repeat(name.length),
);
writeFileSync("kept/home/temporal.db", unsigned, "latin1");
for (const path of ["desk", "example", "init.yaml", "tau2.audit.tar.gz", "desk.audit.tar.gz"])
  cpSync(path, join("kept", path), { recursive: true });
for (const id of ["tau2", "desk", "held", "killed"]) cpSync(`${id}.yaml`, `kept/${id}.yaml`);
for (const id of ["tau2", "desk"]) cpSync(`runs/${id}/result.json`, `kept/${id}.result.json`);

// The release itself now finishes the two runs. What it asks and finds is what later versions must.
for (const [id, normal] of Object.entries({ held: scripts.desk, killed: scripts.tau2 })) {
  const calls = [];
  script = async (request) => {
    const reply = await normal(request);
    calls.push([requestKey(request.body), reply]);
    return reply;
  };
  await exits(0, start("resume", id));
  expected.resumed[id] = calls;
  cpSync(`runs/${id}/result.json`, `kept/${id}.result.json`);
}
await endpoint.close();

writeFileSync("kept/expected.json", JSON.stringify(expected));
const archive = join(here, `${ask("--version").trim()}.tar.gz`);
execFileSync("tar", ["--owner=0", "--group=0", "--numeric-owner", "-czf", archive, "-C", "kept", "."]);
rmSync(WORK, { recursive: true });
