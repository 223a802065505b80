// A simulated search, driven through a Selection as the workflow drives it. No model is called.
import { xoroshiro128plus } from "pure-rand";
import { seedFor } from "../dist/core/seeded.js";

const CANDIDATES_PER_ROUND = 8;
const TASK_NOISE = 0.5;

/** Draws from one seeded stream. */
function draws(...seed) {
  const generator = xoroshiro128plus(seedFor(...seed));
  const uniform = () => ((generator.unsafeNext() >>> 0) + 0.5) / 2 ** 32;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  // Jöhnk's method: x / (x + y) is Beta(0.55, 0.75), so its logit is log(x / y).
  const taskLogit = () => {
    const [x, y] = [uniform() ** (1 / 0.55), uniform() ** (1 / 0.75)];
    return x + y <= 1 ? Math.log(x / y) : taskLogit();
  };
  return { uniform, normal, taskLogit };
}

const sigmoid = (logit) => 1 / (1 + Math.exp(-logit));

const population = draws("population");
const UNSEEN = Array.from({ length: 4000 }, () => population.taskLogit() + TASK_NOISE * population.normal());

/** The pass rate, on tasks that the search never saw, of a candidate with this shift. */
function trueRate(shift) {
  return UNSEEN.reduce((sum, logit) => sum + sigmoid(logit + shift), 0) / UNSEEN.length;
}

const BASE_RATE = trueRate(0);

/** One seed gives every selection the same tasks, the same proposals and the same luck in each episode. */
function makeWorld({ tasks, rounds, spread }, seed) {
  const { uniform, normal, taskLogit } = draws("world", seed);
  const logits = Array.from({ length: tasks }, taskLogit);
  return Array.from({ length: 1 + rounds * CANDIDATES_PER_ROUND }, (_, index) => ({
    step: index === 0 ? 0 : -0.1 + spread * normal(),
    logits: logits.map((logit) => logit + TASK_NOISE * normal()),
    luck: logits.map(uniform),
  }));
}

/**
 * With `climb`, a round's candidates shift from the best fully scored one so far, as an optimiser that
 * builds on its history would; without it, from the baseline.
 */
export function search(selection, setting, seed) {
  const world = makeWorld(setting, seed);
  const tasks = Array.from({ length: setting.tasks }, (_, index) => String(index));
  const field = { tasks, means: new Map(), seed };
  const shifts = new Map();
  let episodes = 0;
  const play = (id, task, luck) => {
    episodes++;
    return Number(luck < sigmoid(world[id.slice(1)].logits[task] + shifts.get(id)));
  };
  const enter = (from) => {
    const id = `c${shifts.size}`;
    shifts.set(id, from + world[shifts.size].step);
    field.means.set(id, new Map());
    return id;
  };
  const run = (stage) => {
    for (const id of stage.candidates) {
      const means = field.means.get(id);
      const fresh = stage.tasks.filter((task) => !means.has(task));
      for (const task of fresh) means.set(task, play(id, task, world[id.slice(1)].luck[task]));
    }
  };

  run({ candidates: [enter(0)], tasks });
  for (let number = 1; number <= setting.rounds; number++) {
    const from = setting.climb ? shifts.get(selection.winner(field, new Map())) : 0;
    const entrants = Array.from({ length: CANDIDATES_PER_ROUND }, () => enter(from));
    for (let index = 0; ; index++) {
      const stage = selection.stage(field, { number, entrants }, index);
      if (!stage) break;
      run(stage);
    }
  }

  const size = {
    rounds: setting.rounds,
    candidatesPerRound: CANDIDATES_PER_ROUND,
    trainTasks: tasks.length,
    devTasks: 0,
    trials: 1,
  };
  const { candidates, trials } = selection.finals(field, size) ?? { candidates: [], trials: 0 };
  const finals = new Map();
  for (const id of candidates) {
    const { uniform } = draws("finals", seed, id);
    const wins = (task) =>
      Array.from({ length: trials }, () => play(id, task, uniform())).filter(Boolean).length;
    finals.set(id, new Map(tasks.map((task) => [task, wins(task) / trials])));
  }
  return { episodes, gain: trueRate(shifts.get(selection.winner(field, finals))) - BASE_RATE };
}
