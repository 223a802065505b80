import type { Hold } from "../core/hold.js";
import { HOST } from "../core/processes.js";
import { findEpisode, updateEpisode } from "../store/episodes.js";
import { addEvent, type Decision, listEvents } from "../store/events.js";
import { findUnknownSend, restartJournal, updateSend } from "../store/journals.js";
import { changeRun, isOver, type Run, updateRun } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { acceptUnscored, reopenUnscored } from "../store/unscored.js";
import { listWorkers } from "../store/workers.js";
import { stopSearch } from "./rounds.js";

/** A decision with who made it. The id makes it safe to deliver twice. */
export interface SignedDecision {
  id: string;
  by: string;
  decision: Decision;
}

export interface Receipt {
  /** How many decisions the run has taken now. */
  decisions: number;
  refusal: string | null;
}

type Resolution = Extract<Decision, { kind: "resolve" }>;

/** Why a ruling cannot be taken. Only a held episode can be ruled on, so nobody can pick among scores. */
export async function refusalOf(
  store: Store,
  run: Run,
  { episode, ruling }: Resolution,
): Promise<string | null> {
  const record = await findEpisode(store, run.id, episode);
  const advice = `\`pawl status ${run.id}\` lists the episodes that wait.`;
  if (!record) return `The run ${run.id} has no episode ${episode}.\n${advice}`;
  if (record.state !== "held") return `The episode ${episode} is not on hold.\n${advice}`;
  const send = await findUnknownSend(store, run.id, episode);
  if (!send && (ruling.kind === "applied" || ruling.kind === "not_applied")) {
    return `The episode ${episode} has no write whose outcome is unknown.\nUse --restart or --unscored.`;
  }
  if (send?.failure !== null || ruling.kind === "applied" || ruling.kind === "unscored") return null;
  // Pawl cannot see a worker on another host, so there it trusts the person.
  const sender = (await listWorkers(store, run.id)).find((worker) => worker.id === send.worker);
  if (sender?.host !== HOST || sender.presence === "gone") return null;
  return `The write's sender, process ${sender.pid}, still exists and may yet send it.\nEnd that process, look in the service again, and then run \`pawl resolve\` again.`;
}

async function resolve(store: Store, runId: string, { episode, ruling, reason }: Resolution): Promise<void> {
  const journal = { runId, journal: episode };
  const send = await findUnknownSend(store, runId, episode);
  if (ruling.kind === "restart") await restartJournal(store, journal, `a person's decision: ${reason}`);
  else if (ruling.kind === "unscored") await updateEpisode(store, runId, episode, { left_unscored: reason });
  else if (send) {
    const stated = ruling.kind === "applied" ? JSON.stringify(ruling.result) : null;
    await updateSend(store, journal, send, { settled: ruling.kind, stated });
  }
  await updateEpisode(store, runId, episode, { state: "pending", hold: null });
}

async function resume(store: Store, run: Run, asked: Extract<Decision, { kind: "resume" }>): Promise<void> {
  const cause = run.hold?.cause;
  await updateRun(store, run.id, { paused: 0 });
  if (cause === "no_candidates") await updateRun(store, run.id, { excused_round: run.closedRound ?? 0 });
  if (asked.acceptUnscored || asked.finish) await acceptUnscored(store, run.id);
  else if (cause === "too_many_unscored") await reopenUnscored(store, run.id);
  if (!asked.finish) return;
  await updateRun(store, run.id, { finishing: 1 });
  if (run.job.kind === "run" && run.stopReason === null) await stopSearch(store, run, "told_to_finish");
}

/** Carries out a person's decision, and lifts the run's hold so that it tries again. */
export function applyDecision(store: Store, runId: string, signed: SignedDecision): Promise<Receipt> {
  const { decision } = signed;
  return changeRun(store, runId, async (locked, run) => {
    const unchanged = (refusal: string | null): Receipt => ({ decisions: run.decisions, refusal });
    if ((await listEvents(locked, runId, ["decision"])).some((event) => event.id === signed.id))
      return unchanged(null);
    if (isOver(run))
      return unchanged(decision.kind === "resume" ? null : `The run ${runId} is ${run.state}.`);
    const refusal = decision.kind === "resolve" ? await refusalOf(locked, run, decision) : null;
    if (refusal) return unchanged(refusal);

    await addEvent(locked, runId, { kind: "decision", ...signed });
    await (decision.kind === "resolve" ? resolve(locked, runId, decision) : resume(locked, run, decision));
    await updateRun(locked, runId, { state: "running", hold: null, decisions: run.decisions + 1 });
    return { decisions: run.decisions + 1, refusal: null };
  });
}

/**
 * Shows the run as held, unless a person has decided something since the work that met the hold began.
 * Returns how many decisions the run has taken.
 */
export function announceHold(store: Store, runId: string, hold: Hold, decisions: number): Promise<number> {
  return changeRun(store, runId, async (locked, run) => {
    if (run.state === "running" && run.decisions === decisions) {
      await updateRun(locked, runId, { state: "held", hold: JSON.stringify(hold) });
      if (hold.scope === "run") await addEvent(locked, runId, { kind: "hold", episode: null, hold });
    }
    return run.decisions;
  });
}
