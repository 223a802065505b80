import { count } from "../../../core/figures.js";
import { BASELINE } from "../../../core/optimiser.js";
import { rank, TIE } from "../../../search/optimisers/opro/ranking.js";
import type { ScoreTable } from "../../../search/optimisers/opro/selection.js";
import { selectionFor } from "../../../search/optimisers/opro/selections.js";
import { finalsGrid, searchSize, trainMeans } from "../../../search/stages.js";
import { listCandidates } from "../../../store/candidates.js";
import { readMeans } from "../../../store/evaluations.js";
import { listEvents } from "../../../store/events.js";
import type { Claim, Findings } from "../claim.js";
import type { HistoryFacts } from "../history-facts.js";
import type { Archive } from "../load.js";
import { checkEpisodes, checkResult } from "./result.js";

async function checkTrainScores(
  { store, run }: Archive,
  history: HistoryFacts,
  findings: Findings,
): Promise<ScoreTable> {
  const candidates = await listCandidates(store, run.id);
  const means = await trainMeans(
    store,
    run,
    candidates.map(({ id }) => id),
  );
  const field = { tasks: run.splits.train, means, seed: run.experiment.algorithm.seed };
  const earned = new Map(rank(field).map(({ id, score }) => [id, score]));
  const compare = (id: string, stated: number | null, source: string): void => {
    const found = earned.get(id) ?? null;
    if (stated === null || found === null ? stated === found : Math.abs(stated - found) < TIE) return;
    findings.fail(
      `candidate ${id}: its train score is ${stated} in ${source}, but its episodes give ${found}`,
    );
  };
  for (const { id, round, trainScore } of candidates) {
    if (trainScore !== null || round <= (run.closedRound ?? -1)) compare(id, trainScore, "its row");
  }
  for (const [id, score] of history.trainScores) compare(id, score, "history");
  for (const { round, scores } of await listEvents(store, run.id, ["round"])) {
    for (const [id, score] of Object.entries(scores)) compare(id, score, `the log of round ${round}`);
  }
  return field;
}

async function winnerOf({ store, run }: Archive, field: ScoreTable): Promise<string> {
  if (run.job.kind === "eval") return BASELINE;
  const selection = selectionFor(run.experiment.algorithm.selection);
  const finals = await store
    .selectFrom("evaluations")
    .select("id")
    .where("phase", "=", "finals")
    .executeTakeFirst();
  const finalists = finals && selection.finals(field, searchSize(run));
  if (finalists) {
    const grid = finalsGrid(run, finalists);
    const means = await readMeans(store, run.id, { ...grid, phase: "finals" });
    if ([...means.values()].every(({ size }) => size === grid.tasks.length))
      return selection.winner(field, means);
  }
  return selection.winner(field, new Map());
}

async function checkWinner(
  archive: Archive,
  history: HistoryFacts,
  field: ScoreTable,
  findings: Findings,
): Promise<string> {
  const { store, run } = archive;
  if (history.freezes.length === 0) findings.missing("no history has frozen a winner");
  const logged = await listEvents(store, run.id, ["freeze"]);
  const named = [
    ...history.freezes.map(({ winner }) => ["history", winner]),
    ...history.returned.map((winner) => ["the workflow's result", winner]),
    ...logged.map(({ winner }) => ["the log", winner]),
  ];
  if (named.length === 0 && run.winner === null) return "no winner";
  const winner = await winnerOf(archive, field);
  for (const [source, stated] of [["run.json", run.winner], ...named]) {
    if (stated !== winner)
      findings.fail(`the winner is ${stated} in ${source}, but the episodes give ${winner}`);
  }
  return `the winner ${winner}`;
}

export const scoresFollow: Claim = {
  id: "scores",
  statement: "Every score, the winner and result.json follow from the episodes",
  async check(archive, history, findings) {
    await checkEpisodes(archive, findings);
    const field = await checkTrainScores(archive, history, findings);
    const winner = await checkWinner(archive, history, field, findings);
    await checkResult(archive, findings);
    return `${count(field.means.size, "candidate")}, ${winner}`;
  },
};
