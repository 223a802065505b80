import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import type { Benchmark, Episode } from "../../src/core/benchmark.js";
import type { Gateway } from "../../src/core/chat.js";
import { EpisodeEnded } from "../../src/core/endings.js";
import { Stopped, type WorkerContext, withAttempt } from "../../src/episode/attempt.js";
import { playEpisode } from "../../src/episode/play.js";
import { createRecorder } from "../../src/episode/recorder.js";
import { findEpisode, findOutcome, updateEpisode } from "../../src/store/episodes.js";
import { addEvaluation } from "../../src/store/evaluations.js";
import { listEvents } from "../../src/store/events.js";
import { ClaimLost, readJournal } from "../../src/store/journals.js";
import { openStore } from "../../src/store/open.js";
import { createRun, getRun, updateRun } from "../../src/store/runs.js";
import { listUsage } from "../../src/store/usage.js";

const home = mkdtempSync(join(tmpdir(), "pawl-journal-"));
const store = await openStore({ home, url: "" });
afterAll(async () => {
  await store.destroy();
  rmSync(home, { recursive: true });
});

const EPISODE = "c0.a.0";
let runs = 0;

/** One stored episode, whose simulator answers with the number of the call. */
async function setUp(taskTimeoutSeconds: number | null = null, tokens: number | null = null) {
  const id = `r${++runs}`;
  const experiment = {
    run: { budget: { usd: null, tokens } },
    benchmark: { taskTimeoutSeconds },
    agent: { name: "miniagent", toolProtocol: "text", maxTurns: 1 },
  };
  await createRun(store, {
    id,
    spec: { job: { kind: "run" }, splits: { train: ["a"] } },
    experiment,
    baseline: { instruction: "Help." },
  });
  const grid = { candidates: ["c0"], tasks: ["a"], trials: [0], split: "train" } as const;
  await addEvaluation(store, { run_id: id, id: "baseline", phase: "search", round: 0 }, [grid]);
  const world = { id, sent: [] as string[], inFlight: async () => {} };
  const gateway: Gateway = {
    prepare: async () => {},
    wire: (_, request) => JSON.stringify(request),
    async send(role, request, hooks) {
      await hooks.reserve({ tokens: 7, usd: 0 });
      const number = world.sent.push(request.messages[0].content);
      const text = role === "target" ? 'TOOL: {"name": "refund", "arguments": {}}' : `reply ${number}`;
      await world.inFlight();
      const tokens = { prompt: 1, completion: 1, cached: 0 };
      return {
        ms: 1_000,
        answer: {
          kind: "reply",
          text,
          reasoning: null,
          calls: [],
          finishReason: "stop",
          tokens,
          costUsd: 0,
          scripted: true,
        },
      };
    },
    close: async () => {},
  };
  function attempt(talk: (episode: Episode) => Promise<unknown>, worker = "w1", worlds = "sandbox") {
    const settings = async () => ({ run: await getRun(store, id), gateway });
    const place: WorkerContext = { store, worker, signal: new AbortController().signal, settings };
    const rest = { reason: null, transcript: [], checks: [], labels: [], unchecked: [] };
    const play = (episode: Episode) =>
      talk(episode).then(
        (breakdown) => ({ ...rest, reward: 1, termination: "user_stop", breakdown }),
        (error) =>
          error instanceof EpisodeEnded
            ? { ...rest, reward: error.reward, termination: error.termination }
            : Promise.reject(error),
      );
    return playEpisode(place, { play, worlds } as Benchmark, EPISODE);
  }
  return Object.assign(world, { attempt, gateway });
}

const ask = async (episode: Episode, content: string) =>
  (await episode.simulate({ messages: [{ role: "user", content }] })).text;
const tool = { name: "look", arguments: "{}" };

test("however often attempts die, each call is sent once and every attempt sees the first reply", async () => {
  const steps = fc.array(fc.record({ model: fc.boolean(), text: fc.string({ unit: "binary" }) }), {
    minLength: 1,
    maxLength: 8,
  });
  const property = fc.asyncProperty(steps, fc.array(fc.nat(8), { maxLength: 4 }), async (script, deaths) => {
    const world = await setUp();
    const talk = (dieAt: number) => async (episode: Episode) => {
      const heard: string[] = [];
      for (const [index, { model, text }] of script.entries()) {
        if (index === dieAt) throw new Stopped("killed");
        if (model) heard.push(await ask(episode, text));
        else await episode.sandbox(tool, text);
      }
      return heard;
    };
    for (const death of deaths)
      await expect(world.attempt(talk(death % script.length))).rejects.toThrow(Stopped);
    expect(await world.attempt(talk(-1))).toBeNull();
    const asked = script.filter(({ model }) => model).map(({ text }) => text);
    expect(world.sent).toEqual(asked);
    expect((await findOutcome(store, world.id, EPISODE))?.breakdown).toEqual(
      asked.map((_, index) => `reply ${index + 1}`),
    );
    expect(await listEvents(store, world.id, ["restart"])).toEqual([]);
  });
  await fc.assert(property, { seed: 4, numRuns: 40 });
});

test("a changed request never gets the old reply: a sandbox restarts once, and then holds", async () => {
  const world = await setUp();
  const askAndDie = (content: string) => (episode: Episode) =>
    ask(episode, content).then(() => Promise.reject(new Stopped()));
  await expect(world.attempt(askAndDie("one"))).rejects.toThrow(Stopped);
  await expect(world.attempt(askAndDie("two"))).rejects.toThrow(Stopped);
  expect(await world.attempt(askAndDie("three"))).toMatchObject({
    cause: "journal_mismatch",
    scope: "episode",
  });
  expect(world.sent).toEqual(["one", "two"]);
  expect((await readJournal(store, world.id, EPISODE)).steps.map(({ restart }) => restart)).toEqual([0, 1]);
});

test("a live episode whose request has changed holds at once", async () => {
  const world = await setUp();
  await expect(
    world.attempt((episode) => ask(episode, "one").then(() => Promise.reject(new Stopped()))),
  ).rejects.toThrow();
  expect(await world.attempt((episode) => ask(episode, "two"), "w1", "separate")).toMatchObject({
    cause: "journal_mismatch",
  });
  expect(world.sent).toEqual(["one"]);
});

test("an attempt that lost its claim in mid-call records nothing, and its reservation stays spent", async () => {
  const world = await setUp();
  const talk = async (episode: Episode) => [await ask(episode, "one"), await ask(episode, "two")];
  world.inFlight = async () => {
    world.inFlight = async () => {};
    await world.attempt(talk, "w2");
  };
  await expect(world.attempt(talk)).rejects.toThrow(ClaimLost);
  expect(world.sent).toEqual(["one", "one", "two"]);
  expect((await findOutcome(store, world.id, EPISODE))?.breakdown).toEqual(["reply 2", "reply 3"]);
  const usage = (await listUsage(store, world.id)).find(({ role }) => role === "simulator");
  expect(usage).toMatchObject({ calls: 2, unanswered: 1, reserved_tokens: 7 });
});

test("task_timeout sums the engine's time and the answered calls across attempts", async () => {
  const world = await setUp(3.2);
  const talk = (calls: number) => async (episode: Episode) => {
    episode.spend(500);
    for (let call = 0; call < calls; call++) await ask(episode, `call ${call}`);
    throw new Stopped();
  };
  await expect(world.attempt(talk(2))).rejects.toThrow(Stopped);
  await world.attempt(talk(9));
  expect(world.sent).toHaveLength(3);
  expect(await findEpisode(store, world.id, EPISODE)).toMatchObject({
    reward: 0,
    termination: "task_timeout",
  });
});

test("a call waits for the estimates in flight to be settled, and holds only on a budget that is spent", async () => {
  // Each call is estimated at 7 tokens, and costs 2.
  const { id, gateway, sent } = await setUp(null, 6);
  const settings = async () => ({ run: await getRun(store, id), gateway });
  const place: WorkerContext = { store, worker: "w1", signal: new AbortController().signal, settings };
  const slot = { number: 0, kind: "simulator", request_digest: "", ms: 0 } as const;
  const calls = ["a", "b", "c", "d"].map((content) =>
    withAttempt(place, content, (attempt) =>
      createRecorder(attempt, gateway, { steps: [], sends: [] }).ask(slot, "simulator", {
        messages: [{ role: "user", content }],
      }),
    ),
  );
  const refused = (await Promise.allSettled(calls)).filter(({ status }) => status === "rejected");
  expect(refused).toMatchObject([{ reason: { hold: { cause: "budget" } } }]);
  expect(sent).toHaveLength(3);
});

test("a train episode that the budget stops after --finish stays unfinished, and so counts against nobody", async () => {
  const world = await setUp(null, 2);
  await updateRun(store, world.id, { finishing: 1 });
  const hold = await world.attempt(async (episode) => [await ask(episode, "one"), await ask(episode, "two")]);
  expect(hold).toMatchObject({ cause: "budget" });
  expect(await findEpisode(store, world.id, EPISODE)).toMatchObject({ state: "pending" });
});

test("an episode that is left unscored keeps its conversation and its writes so far", async () => {
  const world = await setUp();
  const write = (episode: Episode, name: string) =>
    episode.write({
      request: { name, arguments: "{}" },
      send: async () => "done",
      idempotent: false,
      stated: String,
    });
  const hold = await world.attempt(async (episode) => {
    await write(episode, "create_world");
    await ask(episode, "Hello.");
    await episode.target({ policy: "", tools: [], transcript: [], seed: 0 });
    await write(episode, "refund");
    throw new Error("The engine broke.");
  });
  expect(hold?.scope).toBe("episode");
  await updateEpisode(store, world.id, EPISODE, { left_unscored: "No time." });
  await world.attempt(async () => {});
  expect(await findOutcome(store, world.id, EPISODE)).toMatchObject({
    reward: null,
    transcript: [
      { from: "customer", text: "reply 1" },
      { from: "agent", calls: [{ name: "refund" }] },
      { name: "refund", result: "done", write: true },
    ],
  });
});
