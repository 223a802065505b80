import { expect, onTestFinished, test, vi } from "vitest";
import { longestFirst } from "../../src/search/longest-first.js";
import { keepOpenRound } from "../../src/search/open-round.js";
import { OPTIMISERS } from "../../src/search/optimisers/registry.js";
import { closeRound, nextMove } from "../../src/search/rounds.js";
import { admitCandidates, advance, listStage } from "../../src/search/stages.js";
import { listCandidates } from "../../src/store/candidates.js";
import { listEpisodes, updateEpisode } from "../../src/store/episodes.js";
import { getRun, updateRun } from "../../src/store/runs.js";
import { findSearchState } from "../../src/store/searches.js";
import { storeRun, temporaryStore } from "../result/stored-run.js";

/** A search whose round 2 plays three stages, and notes what it is shown after each. */
async function threeStages() {
  const { store } = await temporaryStore();
  await storeRun(store, "r", { train: { c0: "0 1" }, sealed: { c0: "." } });
  const { experiment } = await getRun(store, "r");
  const algorithm = { ...experiment.algorithm, rounds: 2, maxMetricCalls: 10 };
  await updateRun(store, "r", {
    stop_reason: null,
    experiment: JSON.stringify({ ...experiment, algorithm }),
  });
  const round = vi.spyOn(OPTIMISERS.opro, "round").mockImplementation(async (search) => {
    const seen = [];
    for (const trial of [1, 2, 3]) {
      await search.play([{ candidate: "c0", task: "train0", trial }]);
      seen.push([(await search.played("c0")).length, await search.episodesLeft()]);
    }
    return seen as never;
  });
  onTestFinished(() => round.mockRestore());
  const worker = () => ({ store, openRound: keepOpenRound(store) });
  async function playStage(by: ReturnType<typeof worker>, index: number) {
    const evaluation = await listStage(by, "r", 2, index);
    expect(evaluation).toBe(`round-2.stage-${index + 1}`);
    for (const { id } of await listEpisodes(store, "r", { evaluation: String(evaluation) }))
      await updateEpisode(store, "r", id, { state: "done", reward: 1 });
  }
  return { store, round, worker, playStage };
}

const SEEN = [
  [3, 7],
  [4, 6],
  [5, 5],
];

test("a worker runs a round once for all of its steps", async () => {
  const { store, round, worker, playStage } = await threeStages();
  const one = worker();
  expect(await nextMove(one, "r")).toMatchObject({ kind: "round", round: 2 });
  for (const index of [0, 1, 2]) await playStage(one, index);
  expect(await listStage(one, "r", 2, 3)).toBeNull();
  await admitCandidates(one, "r", 2);
  await closeRound(one, "r", 2);
  expect(await findSearchState(store, "r")).toEqual(SEEN);
  expect(round).toHaveBeenCalledTimes(1);
});

test("a worker that others have overtaken is shown each step as it stood then", async () => {
  const { store, worker, playStage } = await threeStages();
  const slow = worker();
  await playStage(slow, 0);
  for (const index of [1, 2]) await playStage(worker(), index);
  await closeRound(slow, "r", 2);
  expect(await findSearchState(store, "r")).toEqual(SEEN);
});

test("a worker that wakes after another has closed the round adds nothing to it", async () => {
  const { store, round, worker } = await threeStages();
  round.mockImplementation(async (search, state) => {
    const instructions = state === "closed" ? ["made", "never made"] : ["made"];
    for (const instruction of instructions)
      search.keep({ parts: { instruction }, parents: ["c0"], change: "" });
    return "closed" as never;
  });
  const asItWas = await getRun(store, "r");
  await closeRound(worker(), "r", 2);
  const closed = await listCandidates(store, "r");
  expect(closed.at(-1)?.parts.instruction).toBe("made");
  await advance(worker(), asItWas, { round: 2 }, async () => {});
  expect(await listStage(worker(), "r", 2, 0)).toBeNull();
  expect(await listCandidates(store, "r")).toEqual(closed);
});

test("a round that met a missing answer goes on when that comes, and begins again after a decision", async () => {
  const { store, round, worker, playStage } = await threeStages();
  const one = worker();
  expect(await listStage(one, "r", 2, 1)).toBeNull();
  await playStage(one, 0);
  await playStage(one, 1);
  expect(round).toHaveBeenCalledTimes(2);
  await updateRun(store, "r", { decisions: 1 });
  await playStage(one, 2);
  expect(round).toHaveBeenCalledTimes(3);
});

test("the last episodes of a list begin with the tasks that have taken most calls", async () => {
  const { store } = await temporaryStore();
  const usage = (task: string) => ({ target: { calls: { train0: 5, train1: 40, train2: 9 }[task] ?? 0 } });
  const summary = (_: unknown, task: string) => ({ usage: usage(task) }) as never;
  await storeRun(store, "r", { train: { c0: "0 0 0" }, sealed: { c0: "." }, summary });
  const order = async (window: number, tasks: string[]) =>
    (
      await longestFirst(
        store,
        "r",
        tasks.map((task) => ({ task })),
        window,
      )
    ).map(({ task }) => task);
  const tasks = ["train0", "unplayed", "train1", "train2"];
  expect(await order(2, tasks)).toEqual(["train1", "unplayed", "train2", "train0"]);
  expect(await order(1, tasks)).toEqual(tasks);
  const many = [...tasks, ...Array(10).fill("train0")];
  expect(await order(2, many)).toEqual(many);
});
