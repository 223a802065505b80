// Prints the race's table, and whether each target is met.
import { table } from "../../dist/core/terminal.js";
import { mean, varianceOfMean } from "../../dist/results/stats/mean.js";
import { WORLDS } from "./world.mjs";

export const [SMALL, LARGE] = [400, 1600];
const ENTRANTS = [`package, ${LARGE}`, `gepa, ${LARGE}`, `playbook, ${SMALL}`, `playbook, ${LARGE}`];
const NO_GAIN = "nothing to gain";

/** The targets for gain are for 74 train tasks, in worlds that have something to gain. */
export const hasTargets = (world) => world !== NO_GAIN && WORLDS[world]?.train === undefined;

const column = (runs, name) => runs.map((run) => run[name]);
const error = (numbers) => Math.sqrt(varianceOfMean(numbers));
const shown = (numbers) => `${mean(numbers).toFixed(1)} ± ${error(numbers).toFixed(1)}`;
const leads = (ours, theirs) => ours.map(({ gain }, index) => gain - theirs[index].gain);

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

/** Each row has a world, and each entrant's runs in it. Returns whether all targets are met. */
export function report(rows) {
  const counted = rows.filter(({ world }) => hasTargets(world));
  const pooled = ENTRANTS.map((_, at) => counted.flatMap(({ runs }) => runs[at]));
  const all = counted.length > 0 ? [{ world: "all with 74 tasks and a gain", runs: pooled }] : [];
  const used = (runs) => ["episodes", "calls"].map((name) => mean(column(runs, name)).toFixed(0)).join(", ");
  const line = ({ world, runs }) => [
    world,
    ...runs.map((own) => `${shown(column(own, "gain"))} (${used(own)})`),
  ];
  console.log(`A simulation, on ${rows[0].runs[0].length} seeds a world.`);
  console.log("True gain in points ± its standard error (mean episodes, mean optimiser calls).\n");
  console.log(table([["world", ...ENTRANTS], ...[...rows, ...all].map(line)]));
  const targets = [
    ...all.flatMap(gainTargets),
    ...rows.filter(({ world }) => world === NO_GAIN).map(lossTarget),
  ];
  console.log(`\n${targets.map(([met, text]) => `${met ? "Met" : "MISSED"}: ${text}`).join("\n")}`);
  return targets.every(([met]) => met);
}
