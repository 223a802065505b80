// Fills a real store with a made-up run, far larger than any that could be played here. No model is called.
import { addEvaluation } from "../dist/store/evaluations.js";
import { addEvent } from "../dist/store/events.js";
import { createRun, updateRun } from "../dist/store/runs.js";
import { addUsage } from "../dist/store/usage.js";

const WORDS = `order refund item account address payment card exchange return cancel confirm delivered pending
  please thank could would your the of to and for with is that have will price colour size blue gift`.split(
  /\s+/,
);
const LABELS = ["missing_write", "wrong_write", "extra_write", "fact_not_told"];
const EPISODE_USD = 0.14;

const times = (n, make) => Array.from({ length: n }, (_, index) => make(index));

/** Lehmer's generator, so that every machine measures the same store. */
function generator(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

function writer(random) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const sentence = (length) => `${times(length, () => pick(WORDS)).join(" ")}.`;
  const digits = () => String(Math.floor(random() * 1e10));
  const item = () => ({ name: sentence(2), product_id: digits(), item_id: digits(), options: sentence(6) });
  const lookUp = (at, write) => {
    const call = {
      id: `call_${at}`,
      name: write ? "cancel_order" : "get_order",
      arguments: `{"id": "${digits()}"}`,
    };
    return { call, write, result: JSON.stringify({ order_id: digits(), items: times(7, item) }) };
  };
  const exchange = ({ call, write, result }) => {
    return [
      { from: "customer", text: sentence(25), calls: [] },
      { from: "agent", text: null, calls: [call] },
      { from: "tool", caller: "agent", callId: call.id, name: call.name, result, error: false, write },
      { from: "agent", text: sentence(55), calls: [] },
    ];
  };
  return {
    pick,
    sentence,
    lookUps: (length) => times(length, (at) => lookUp(at, at === length - 1)),
    transcript: (lookUps) => lookUps.flatMap(exchange),
  };
}

function experimentOf({ rounds, perRound, testTrials, race }) {
  const model = {
    name: "made-up",
    model: "made-up",
    provider: null,
    baseUrl: "http://127.0.0.1/v1",
    params: {},
  };
  const costs = { handOver: null, manualCheck: null, repair: null };
  return {
    run: { outputDir: "runs", concurrency: 1, budget: { usd: null, tokens: null }, costs },
    benchmark: {
      source: { name: "module", module: "made-up.js" },
      seed: 0,
      trials: 1,
      testTrials,
      taskTimeoutSeconds: null,
    },
    agent: { toolProtocol: "text", maxSteps: 200, maxTurns: 100 },
    algorithm: { rounds, candidatesPerRound: perRound, selection: race ? "race" : "full", seed: 0 },
    models: { target: model, optimiser: model, simulator: model },
  };
}

/** With `race`, three candidates in four stop after a quarter of train. Eight exchanges make about 15 kB. */
export async function storeLargeRun(store, id, options) {
  const size = { perRound: 8, train: 74, test: 40, testTrials: 4, exchanges: 8, race: false, ...options };
  const { rounds, perRound, testTrials, race, taskName = String, priced = true } = size;
  const random = generator(7);
  const { pick, sentence, lookUps, transcript } = writer(random);
  const instruction = () => times(20, () => sentence(14)).join("\n");
  const tasks = times(size.train + size.test, taskName);
  const splits = { train: tasks.slice(0, size.train), dev: [], test: tasks.slice(size.train) };
  // As in a real run, each message is an episode's own, and the tools' results are its task's.
  const worlds = new Map(tasks.map((task) => [task, lookUps(size.exchanges)]));
  const ease = new Map(tasks.map((task) => [task, random() - 0.5]));
  const engine = { name: "made-up", version: "0", reference: false };
  const provenance = { benchmark: "made-up", engine, data: {}, modifiedData: [], nativeJudge: null };
  const spec = { job: { kind: "run" }, splits, provenance, unofficial: ["It is made up."], nativeTest: [] };
  Object.assign(spec, { trainIdentifiers: [], from: null, demo: null, pawlVersion: "0" });
  const skills = new Map([["c0", 0.45]]);
  let played = 0;

  const play = async (change, evaluation, phase, grid) => {
    await addEvaluation(change, { run_id: id, id: evaluation, phase, round: null }, [grid]);
    const listed = change.selectFrom("episodes").selectAll().where("run_id", "=", id);
    const rewards = [];
    for (const episode of await listed.where("evaluation", "=", evaluation).execute()) {
      const reward = Number(random() < (skills.get(episode.candidate) ?? -0.3) + ease.get(episode.task));
      const labels = reward ? [] : [{ kind: pick(LABELS), detail: sentence(12) }];
      const checks = [{ name: "final database", passed: reward === 1, evidence: reward ? "" : sentence(20) }];
      const ending = { reward, termination: "user_stop" };
      const outcome = {
        ...ending,
        reason: null,
        transcript: transcript(worlds.get(episode.task)),
        checks,
        labels,
        unchecked: [],
      };
      const costUsd = priced ? EPISODE_USD : null;
      const usage = { target: { calls: 16, promptTokens: 60_000, completionTokens: 900, costUsd } };
      const summary = { labels: labels.map(({ kind }) => kind), unchecked: [], unreadableVerdicts: 0, usage };
      await change
        .updateTable("episodes")
        .set({ ...ending, state: "done", summary: JSON.stringify(summary) })
        .where((where) => where.and({ run_id: id, id: episode.id }))
        .execute();
      const row = { run_id: id, episode: episode.id, outcome: JSON.stringify(outcome) };
      await change.insertInto("transcripts").values(row).execute();
      rewards.push(reward);
      if (episode.candidate !== "idle") played++;
    }
    return rewards.reduce((sum, reward) => sum + reward) / rewards.length;
  };
  const onTrain = (candidate, tasks) => ({ candidates: [candidate], tasks, trials: [0], split: "train" });

  await createRun(store, {
    id,
    spec,
    experiment: experimentOf(size),
    baseline: { instruction: instruction() },
  });
  let best = { id: "c0", score: -1 };
  for (let round = 0; round <= rounds; round++) {
    await store.transaction().execute(async (change) => {
      const scores = {};
      for (const position of round === 0
        ? [0]
        : times(perRound, (slot) => (round - 1) * perRound + slot + 1)) {
        const candidate = `c${position}`;
        if (round > 0) skills.set(candidate, 0.35 + 0.3 * Math.sqrt(round / rounds) + 0.15 * random());
        const whole = !race || position % 4 === 0;
        const reached = whole ? splits.train : splits.train.slice(0, size.train / 4);
        const mean = await play(change, candidate, "search", onTrain(candidate, reached));
        const train_score = whole ? mean : null;
        const row = { run_id: id, id: candidate, position, round, instruction: instruction(), train_score };
        await change
          .insertInto("candidates")
          .values(row)
          .onConflict((conflict) => conflict.columns(["run_id", "id"]).doUpdateSet({ train_score }))
          .execute();
        scores[candidate] = train_score;
        if (whole && mean > best.score) best = { id: candidate, score: mean };
      }
      await addEvent(change, id, {
        kind: "round",
        round,
        scores,
        spentUsd: priced ? played * EPISODE_USD : null,
      });
    });
  }
  await store.transaction().execute(async (change) => {
    await play(change, "floor", "search", onTrain("idle", splits.train));
    await updateRun(change, id, {
      winner: best.id,
      closed_round: rounds,
      stop_reason: "rounds",
      state: "completed",
    });
    const test = { tasks: splits.test, split: "test" };
    await play(change, "sealed", "sealed", {
      ...test,
      candidates: ["c0", best.id],
      trials: times(testTrials, Number),
    });
    await play(change, "sealed-floor", "sealed", { ...test, candidates: ["idle"], trials: [0] });
    const calls = 16 * played;
    await addUsage(change, id, "target", {
      ...{ calls, calls_scripted: calls, prompt_tokens: 60_000 * played, completion_tokens: 900 * played },
      ...(priced ? { cost_usd: played * EPISODE_USD } : { calls_without_cost: calls }),
    });
  });
  return { episodes: played, winner: best.id };
}
