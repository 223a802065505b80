import { expect, test } from "vitest";
import { listFinals, pickWinner } from "../../src/search/freeze.js";
import { setTrainScore } from "../../src/store/candidates.js";
import { listEpisodes, updateEpisode } from "../../src/store/episodes.js";
import { getRun, updateRun } from "../../src/store/runs.js";
import { storeRun, temporaryStore } from "../result/stored-run.js";

test("finals play trials that the search has not, such as those of another optimiser's run", async () => {
  const { store } = await temporaryStore();
  await storeRun(store, "r", { train: { c0: "000 00", c1: "1 1" }, sealed: { c0: "." } });
  const { experiment } = await getRun(store, "r");
  const algorithm = { ...experiment.algorithm, selection: "race" };
  await updateRun(store, "r", { experiment: JSON.stringify({ ...experiment, algorithm }) });
  await setTrainScore(store, "r", "c0", 0);
  await setTrainScore(store, "r", "c1", 1);

  await listFinals(store, "r");
  const finals = (await listEpisodes(store, "r", { phase: "finals" })).filter(
    (one) => one.candidate !== "idle",
  );
  expect(Math.min(...finals.map(({ trial }) => trial))).toBe(3);
  for (const { id, candidate } of finals)
    await updateEpisode(store, "r", id, { state: "done", reward: Number(candidate === "c0") });
  expect(await pickWinner(store, await getRun(store, "r"))).toBe("c0");
});
