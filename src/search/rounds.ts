import type { Hold } from "../core/hold.js";
import type { StopReason } from "../core/optimiser.js";
import { type Candidate, listCandidates } from "../store/candidates.js";
import { addEvent } from "../store/events.js";
import { changeRun, type Run, updateRun } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { listUsage, spent } from "../store/usage.js";
import { canAfford, hasBudget, readRates } from "./allowance.js";
import { selectionFor } from "./optimisers/opro/selections.js";
import { byTrainScore, searchSize, trainMeans } from "./stages.js";

const MOST_BARREN_ROUNDS = 3;

export type Move =
  | { kind: "round"; round: number; proposals: number; window: number }
  | { kind: "conclude"; reason: StopReason | null };

export async function stopSearch(store: Store, run: Run, reason: StopReason): Promise<void> {
  await updateRun(store, run.id, { stop_reason: reason });
  await addEvent(store, run.id, { kind: "stopped", reason });
}

async function barrenHold(
  store: Store,
  run: Run,
  closed: number,
  candidates: Candidate[],
): Promise<Hold | null> {
  const barren = closed - Math.max(candidates.at(-1)?.round ?? 0, run.excusedRound);
  if (barren < MOST_BARREN_ROUNDS) return null;
  const dropped = await store
    .selectFrom("proposals")
    .select("dropped")
    .distinct()
    .where("run_id", "=", run.id)
    .where("round", ">", closed - barren)
    .limit(3)
    .execute();
  return {
    cause: "no_candidates",
    scope: "run",
    message: `The optimiser gave nothing usable for ${barren} rounds running: ${dropped.map((row) => row.dropped).join("; ")}`,
    wayOut:
      "Try more rounds with `pawl resume <run>`, or test the best so far with `pawl resume <run> --finish`.",
  };
}

async function reasonToStop(
  store: Store,
  run: Run,
  closed: number,
  candidates: Candidate[],
): Promise<StopReason | null> {
  const { rounds, patience, selection, candidatesPerRound } = run.experiment.algorithm;
  if (closed >= rounds) return "rounds";
  // A round without candidates says nothing about whether the search can still improve.
  const bestRound = byTrainScore(candidates)[0]?.round ?? 0;
  const fruitless = new Set(
    candidates.map((candidate) => candidate.round).filter((round) => round > bestRound),
  );
  if (patience !== null && fruitless.size >= patience) return "patience";
  if (!hasBudget(run)) return null;
  const { perRound, finals } = selectionFor(selection).mostEpisodes(searchSize(run));
  const more = { episodes: perRound + finals, proposals: candidatesPerRound };
  return (await canAfford(store, run, await readRates(store, run), more)) ? null : "budget";
}

export async function hasBegun(store: Store, runId: string, round: number): Promise<boolean> {
  const proposals = store.selectFrom("proposals").select("slot");
  return Boolean(await proposals.where((where) => where.and({ run_id: runId, round })).executeTakeFirst());
}

/** What the run does next. It follows from the store alone, so a new workflow execution can ask it too. */
export function nextMove(store: Store, runId: string): Promise<Move | { kind: "held"; hold: Hold }> {
  return changeRun(store, runId, async (locked, run) => {
    if (run.job.kind === "eval") return { kind: "conclude", reason: null };
    const window = run.experiment.run.concurrency;
    const closed = run.closedRound;
    if (closed === null) return { kind: "round", round: 0, proposals: 0, window };
    const round = closed + 1;
    const candidates = await listCandidates(locked, runId);
    if (!(await hasBegun(locked, runId, round))) {
      if (run.stopReason) return { kind: "conclude", reason: run.stopReason };
      const hold = await barrenHold(locked, run, closed, candidates);
      if (hold) return { kind: "held", hold };
      const reason = await reasonToStop(locked, run, closed, candidates);
      if (reason) {
        await stopSearch(locked, run, reason);
        return { kind: "conclude", reason };
      }
    }
    return { kind: "round", round, proposals: run.experiment.algorithm.candidatesPerRound, window };
  });
}

/** Gives a train score to each of the round's candidates that played all of train, and to no other. */
export function closeRound(
  store: Store,
  runId: string,
  round: number,
): Promise<Record<string, number | null>> {
  return changeRun(store, runId, async (locked, run) => {
    const entrants = (await listCandidates(locked, runId)).filter((c) => c.round === round).map((c) => c.id);
    const { train } = run.splits;
    const scores: Record<string, number | null> = {};
    for (const [id, means] of await trainMeans(locked, run, entrants)) {
      const whole = means.size === train.length;
      scores[id] = whole ? train.reduce((sum, task) => sum + (means.get(task) ?? 0), 0) / train.length : null;
      await locked
        .updateTable("candidates")
        .set({ train_score: scores[id] })
        .where("run_id", "=", runId)
        .where("id", "=", id)
        .execute();
    }
    if ((run.closedRound ?? -1) < round) {
      await updateRun(locked, runId, { closed_round: round });
      await addEvent(locked, runId, {
        kind: "round",
        round,
        scores,
        spentUsd: spent(await listUsage(locked, runId)).usd,
      });
    }
    return scores;
  });
}
