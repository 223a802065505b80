// Each runner searches one world with one seed, and returns the winner's true gain and what it used.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { ensureEnvironment } from "../../dist/benchmarks/python/environment.js";
import { evidence } from "../../dist/search/optimisers/evidence.js";
import { searchInMemory } from "./in-memory.mjs";
import { createModel } from "./model.mjs";
import { createTickets, TICKET_WORLDS } from "./tickets.mjs";
import { BASELINE_TEXT, createWorld } from "./world.mjs";

function open(name, seed) {
  if (name in TICKET_WORLDS) return createTickets(name, seed);
  const world = createWorld(name, seed);
  return { ...world, baseline: BASELINE_TEXT, reply: createModel(world) };
}

export async function runPawl(name, worldName, seed, budget, keys = {}, settings = {}) {
  const world = open(worldName, seed);
  const found = await searchInMemory(name, {
    baseline: { instruction: world.baseline },
    train: world.train,
    dev: world.dev,
    play: (parts, task, trial) => world.play(parts.instruction, task, trial),
    reply: world.reply,
    keys,
    settings: { maxMetricCalls: budget, seed, ...settings },
  });
  const gain = world.gain(found.winner.parts.instruction);
  return { gain, episodes: found.played.length, calls: found.requests.length };
}

/** Starts the `gepa` package, which is installed into the cache on first use. */
export async function openPackage() {
  const python = await ensureEnvironment("gepa", ["--no-deps"], "the gepa package", console.error);
  const script = fileURLToPath(new URL("package_gepa.py", import.meta.url));
  const child = spawn(python, ["-I", script], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (value) => child.stdin.write(`${JSON.stringify(value)}\n`);

  async function run(worldName, seed, budget, keys) {
    const world = open(worldName, seed);
    let [episodes, calls, minibatches, isChild] = [0, 0, 0, false];
    const valset = world.dev.length > 0 ? world.dev : world.train;
    const seed_candidate = { instruction: world.baseline };
    send({ seed_candidate, trainset: world.train, valset, max_metric_calls: budget, seed, ...keys });
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error("The gepa package ended early.");
      const { play, instruction, traces, prompt, winner } = JSON.parse(value);
      if (winner !== undefined) return { gain: world.gain(winner), episodes, calls };
      if (prompt !== undefined) calls++;
      // As in Pawl's gepa, validation is trial 0, and a child has the trial of its parent's minibatch.
      const validates = play?.length === valset.length && play.every((task, at) => task === valset[at]);
      if (play && !validates && !isChild) minibatches++;
      isChild = prompt !== undefined;
      episodes += play?.length ?? 0;
      const played = play?.map((task) => world.play(instruction, task, validates ? 0 : minibatches));
      send(
        played?.map((one) => ({ reward: one.reward, trace: traces ? evidence([one], 24000) : null })) ??
          world.reply(prompt),
      );
    }
  }
  return { run, close: () => child.stdin.end() };
}
