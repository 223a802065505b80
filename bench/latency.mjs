// With slow models and many episodes at once: how close a round comes to an ideal schedule, and how soon Pawl starts.
import { setTimeout as sleep } from "node:timers/promises";
import { ROLES } from "../dist/core/experiment.js";
import { listEpisodes } from "../dist/store/episodes.js";
import { openStore } from "../dist/store/open.js";
import { inWorld, verdict } from "./world.mjs";

const LATENCY_MS = 1_000;
const SLOTS = 64;

/** Episodes in their listed order, each on the slot that is free first, with nothing but the latency. */
function idealSeconds(calls) {
  const free = Array(SLOTS).fill(0);
  for (const each of calls) free[free.indexOf(Math.min(...free))] += (each * LATENCY_MS) / 1000;
  return Math.max(...free);
}

/** No order can beat this, even one that knew each episode's length beforehand. */
function leastSeconds(calls) {
  const total = calls.reduce((sum, each) => sum + each, 0);
  return (Math.max(Math.ceil(total / SLOTS), ...calls) * LATENCY_MS) / 1000;
}

async function callsByEvaluation(home, runId) {
  const store = await openStore({ home });
  const evaluations = new Map();
  for (const { evaluation, summary } of await listEpisodes(store, runId, {})) {
    const calls = ROLES.reduce((sum, role) => sum + (summary.usage[role]?.calls ?? 0), 0);
    evaluations.set(evaluation, [...(evaluations.get(evaluation) ?? []), calls]);
  }
  await store.destroy();
  return [...evaluations.values()];
}

let firstCall;
const wait = () => {
  firstCall ??= performance.now();
  return sleep(LATENCY_MS);
};

await inWorld(process.argv[2] ?? "retail", wait, async ({ config, home, pawl }) => {
  const median = async (...args) => {
    const walls = [];
    for (let run = 0; run < 5; run++) walls.push((await pawl(...args)).wall);
    return walls.sort((a, b) => a - b)[2];
  };
  const [help, plan] = [await median("--help"), await median("run", "--config", config, "--plan")];
  console.log(
    `--help ${help.toFixed(2)} s, --plan ${plan.toFixed(2)} s (medians of 5). ${verdict("0.5 s", Math.max(help, plan) <= 0.5)}`,
  );

  const flags = [
    "--algorithm.max_steps",
    "1",
    "--algorithm.num_candidates",
    "4",
    "--run.concurrency",
    String(SLOTS),
  ];
  const run = await pawl("run", "--config", config, "--run-id", "bench", "--yes", ...flags);
  const evaluations = await callsByEvaluation(home, "bench");
  // The baseline, one wave of proposals, the round and the test follow one another in any schedule.
  const [ideal, least] = [idealSeconds, leastSeconds].map((seconds) =>
    evaluations.reduce((sum, calls) => sum + seconds(calls), LATENCY_MS / 1000),
  );
  const [first, took] = [firstCall - run.began, run.ended - firstCall].map((ms) => ms / 1000);
  console.log(`First model call after ${first.toFixed(1)} s. ${verdict("8 s", first <= 8)}`);
  console.log(`${evaluations.flat().filter(Boolean).length} episodes, ${SLOTS} at once, with scripted models that take 1 s:
  ${took.toFixed(1)} s from the first call to exit, ${(took / ideal).toFixed(3)}× the ideal ${ideal} s. ${verdict("1.15×", took / ideal <= 1.15)}
  ${(took / least).toFixed(3)}× the ${least} s that no order of them could beat.
  ${run.mb.toFixed(0)} MB. ${verdict("1.5 GB", run.mb < 1_500)}`);
});
