// Pawl's optimisers against the `gepa` package, in simulated worlds.
// Usage: npm run bench:search -- [--seeds N] [--first-seed N] [--worlds A,B] [--tune]
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { table } from "../dist/core/terminal.js";
import { mean, varianceOfMean } from "../dist/results/stats/mean.js";
import { openPackage, runPawl } from "./search/runners.mjs";
import { WORLDS } from "./search/world.mjs";

const [SMALL, LARGE] = [400, 1600];
const NO_GAIN = "nothing to gain";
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
    worlds: { type: "string", default: Object.keys(WORLDS).join() },
    tune: { type: "boolean", default: false },
  },
});
const range = (first, length) => Array.from({ length }, (_, index) => first + index);
const seeds = range(Number(values["first-seed"]), Number(values.seeds));
const worlds = values.worlds.split(",");
if (seeds.length < 2 || !seeds.every(Number.isInteger) || !worlds.every((name) => name in WORLDS)) {
  console.error("--seeds takes a whole number from 2, and --first-seed a whole number.");
  console.error(`--worlds takes some of: ${Object.keys(WORLDS).join(", ")}.`);
  process.exit(2);
}

/** The targets are for 74 train tasks, in worlds that have something to gain. */
const counts = (world) => world !== NO_GAIN && WORLDS[world].train === undefined;
const column = (runs, name) => runs.map((run) => run[name]);
const error = (numbers) => Math.sqrt(varianceOfMean(numbers));
const shown = (numbers) => `${mean(numbers).toFixed(1)} ± ${error(numbers).toFixed(1)}`;
const leads = (ours, theirs) => ours.map(({ gain }, index) => gain - theirs[index].gain);

async function each(items, run) {
  const results = [];
  for (const item of items) results.push(await run(item));
  return results;
}

/** Tunes the package on seeds from 0: each parent choice, then each minibatch size with the best. Best first. */
async function tune(gepa) {
  const tried = [];
  async function attempt(reflection_minibatch_size, candidate_selection_strategy) {
    const keys = { reflection_minibatch_size, candidate_selection_strategy };
    const runs = await each(worlds.filter(counts), (world) =>
      each(range(0, TUNING.seeds), (seed) => gepa.run(world, seed, LARGE, keys)),
    );
    tried.push({ ...keys, gain: Number(mean(column(runs.flat(), "gain")).toFixed(2)) });
    console.log(JSON.stringify(tried.at(-1)));
    tried.sort((a, b) => b.gain - a.gain);
  }
  const [size, ...sizes] = TUNING.sizes;
  await each(TUNING.choices, (choice) => attempt(size, choice));
  await each(sizes, (other) => attempt(other, tried[0].candidate_selection_strategy));
  writeFileSync(TUNED, `${JSON.stringify(tried, null, 2)}\n`);
}

async function race(gepa) {
  const [{ gain: _, ...keys }] = JSON.parse(readFileSync(TUNED, "utf8"));
  const entrants = {
    [`package, ${LARGE}`]: (world, seed) => gepa.run(world, seed, LARGE, keys),
    [`gepa, ${LARGE}`]: (world, seed) => runPawl("gepa", world, seed, LARGE, keys),
    [`playbook, ${SMALL}`]: (world, seed) => runPawl("playbook", world, seed, SMALL),
    [`playbook, ${LARGE}`]: (world, seed) => runPawl("playbook", world, seed, LARGE),
  };
  const rows = await each(worlds, async (world) => {
    console.error(`Racing in "${world}".`);
    return {
      world,
      runs: await each(Object.values(entrants), (run) => each(seeds, (seed) => run(world, seed))),
    };
  });
  const pooled = Object.keys(entrants).map((_, at) =>
    rows.flatMap(({ world, runs }) => (counts(world) ? runs[at] : [])),
  );
  const used = (runs) => ["episodes", "calls"].map((name) => mean(column(runs, name)).toFixed(0)).join(", ");
  const row = ({ world, runs }) => [
    world,
    ...runs.map((own) => `${shown(column(own, "gain"))} (${used(own)})`),
  ];
  console.log(`A simulation, on ${seeds.length} seeds. GEPA's settings: ${JSON.stringify(keys)}.`);
  console.log("True gain in points ± its standard error (mean episodes, mean optimiser calls).\n");
  const all = worlds.some(counts) ? [{ world: "all with 74 tasks and a gain", runs: pooled }] : [];
  console.log(table([["world", ...Object.keys(entrants)], ...[...rows, ...all].map(row)]));
  return [...all.flatMap(gainTargets), ...rows.filter(({ world }) => world === NO_GAIN).map(lossTarget)];
}

function gainTargets({ runs: [theirs, ours, small, large] }) {
  const ratio = (name) => mean(column(large, name)) / mean(column(theirs, name));
  const [quarter, level] = [leads(small, theirs), leads(ours, theirs)];
  return [
    [
      mean(quarter) >= 0,
      `playbook with ${SMALL} reaches the package with ${LARGE}: it leads by ${shown(quarter)}`,
    ],
    [
      ratio("gain") >= 1.3 && ratio("calls") <= 4,
      `with ${LARGE}, 1.3 times the gain for at most 4 times the calls: ${ratio("gain").toFixed(2)} for ${ratio("calls").toFixed(2)}`,
    ],
    [
      Math.abs(mean(level)) <= 2 * error(level),
      `gepa is level with the package: it leads by ${shown(level)}`,
    ],
  ];
}

function lossTarget({ runs }) {
  const gains = runs.slice(2).map((own) => column(own, "gain"));
  return [
    gains.every((own) => mean(own) > -1),
    `with nothing to gain, playbook loses under a point: ${gains.map(shown).join(" and ")}`,
  ];
}

const gepa = await openPackage();
try {
  if (values.tune) await tune(gepa);
  else {
    const targets = await race(gepa);
    console.log(`\n${targets.map(([met, text]) => `${met ? "Met" : "MISSED"}: ${text}`).join("\n")}`);
    process.exitCode = targets.every(([met]) => met) ? 0 : 1;
  }
} finally {
  gepa.close();
}
