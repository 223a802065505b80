// Pawl's optimisers against the `gepa` package, in simulated worlds.
// Usage: npm run bench:search -- [--seeds N] [--first-seed N] [--worlds A,B] [--tune]
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { mean } from "../dist/results/stats/mean.js";
import { hasTargets, LARGE, report, SMALL } from "./search/report.mjs";
import { openPackage, runPawl } from "./search/runners.mjs";
import { TICKET_WORLDS } from "./search/tickets.mjs";
import { WORLDS } from "./search/world.mjs";

const SIMULATIONS = { lessons: Object.keys(WORLDS), tickets: Object.keys(TICKET_WORLDS) };
const NAMES = Object.values(SIMULATIONS).flat();
const TUNED = new URL("search/tuned-gepa.json", import.meta.url);
const TUNING = {
  seeds: 8,
  sizes: [12, 3, 6, 20, 32, 48],
  choices: ["current_best", "pareto", "epsilon_greedy", "top_k_pareto"],
};

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "30" },
    "first-seed": { type: "string", default: "1000" },
    worlds: { type: "string", default: NAMES.join() },
    tune: { type: "boolean", default: false },
  },
});
const range = (first, length) => Array.from({ length }, (_, index) => first + index);
const seeds = range(Number(values["first-seed"]), Number(values.seeds));
const worlds = values.worlds.split(",");
if (seeds.length < 2 || !seeds.every(Number.isInteger) || !worlds.every((name) => NAMES.includes(name))) {
  console.error("--seeds takes a whole number from 2, and --first-seed a whole number.");
  console.error(`--worlds takes some of: ${NAMES.join(", ")}.`);
  process.exit(2);
}

const tuned = JSON.parse(readFileSync(TUNED, "utf8"));

async function each(items, run) {
  const results = [];
  for (const item of items) results.push(await run(item));
  return results;
}

/** Tunes the package on seeds from 0: the parent choice, the minibatch size, and the choice again. Best first. */
async function tune(gepa, chosen) {
  const tried = [];
  async function attempt(reflection_minibatch_size, candidate_selection_strategy) {
    const keys = { reflection_minibatch_size, candidate_selection_strategy };
    const runs = await each(chosen, (world) =>
      each(range(0, TUNING.seeds), (seed) => gepa.run(world, seed, LARGE, keys)),
    );
    tried.push({ ...keys, gain: Number(mean(runs.flat().map(({ gain }) => gain)).toFixed(2)) });
    console.log(JSON.stringify(tried.at(-1)));
    tried.sort((a, b) => b.gain - a.gain);
  }
  const [size, ...sizes] = TUNING.sizes;
  await each(TUNING.choices, (choice) => attempt(size, choice));
  await each(sizes, (other) => attempt(other, tried[0].candidate_selection_strategy));
  const [{ reflection_minibatch_size: best, candidate_selection_strategy: known }] = tried;
  const others = best === size ? [] : TUNING.choices.filter((choice) => choice !== known);
  await each(others, (choice) => attempt(best, choice));
  return tried;
}

async function race(gepa, world) {
  console.error(`Racing in "${world}".`);
  const simulation = Object.keys(SIMULATIONS).find((name) => SIMULATIONS[name].includes(world));
  const [{ gain: _, ...keys }] = tuned[simulation];
  const entrants = [
    (seed) => gepa.run(world, seed, LARGE, keys),
    (seed) => runPawl("gepa", world, seed, LARGE, keys),
    (seed) => runPawl("playbook", world, seed, SMALL),
    (seed) => runPawl("playbook", world, seed, LARGE),
  ];
  return { world, runs: await each(entrants, (run) => each(seeds, run)) };
}

const gepa = await openPackage();
try {
  if (values.tune) {
    for (const [simulation, own] of Object.entries(SIMULATIONS)) {
      const chosen = worlds.filter((world) => own.includes(world) && hasTargets(world));
      if (chosen.length > 0) tuned[simulation] = await tune(gepa, chosen);
    }
    writeFileSync(TUNED, `${JSON.stringify(tuned, null, 2)}\n`);
  } else process.exitCode = report(await each(worlds, (world) => race(gepa, world))) ? 0 : 1;
} finally {
  gepa.close();
}
