import type { ChatRequest } from "../core/chat.js";
import { digest } from "../core/digest.js";
import { BASELINE } from "../core/optimiser.js";
import { type Attempt, type WorkerContext, withAttempt } from "../episode/attempt.js";
import { journalledAsk } from "../episode/episode.js";
import { Journal } from "../episode/journal.js";
import { createRecorder } from "../episode/recorder.js";
import { listCandidates } from "../store/candidates.js";
import { findOutcome, listEpisodes } from "../store/episodes.js";
import { type JournalRecord, journalDigest, readJournal } from "../store/journals.js";
import { changeRun, type Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { chooseExamples, metaPrompt } from "./optimisers/opro/meta-prompt.js";
import { type Proposal, readProposal } from "./optimisers/opro/proposal.js";
import { algorithmOf, byTrainScore, isCutShort } from "./stages.js";

export interface ProposalSlot {
  round: number;
  slot: number;
}

export interface Proposed {
  requestDigest: string;
  journalDigest: string;
}

export interface Admitted {
  id: string;
  slot: number;
  instructionDigest: string;
}

export function proposalJournal({ round, slot }: ProposalSlot): string {
  return `propose.${round}.${slot}`;
}

/** Reads only full train scores and the search's own episodes, so nothing else can reach the optimiser. */
async function compose(
  store: Store,
  run: Run,
  at: ProposalSlot,
): Promise<{ request: ChatRequest; quoted: string[] }> {
  const algorithm = algorithmOf(run);
  const earlier = (await listCandidates(store, run.id)).filter((candidate) => candidate.round < at.round);
  const history = earlier.flatMap(({ instruction, trainScore }) =>
    trainScore === null ? [] : [{ instruction, score: trainScore }],
  );
  const played = await listEpisodes(store, run.id, { candidate: byTrainScore(earlier)[0]?.id ?? BASELINE });
  const scored = played.flatMap(({ id, task, reward, phase }) =>
    phase === "search" && reward !== null ? [{ id, task, reward }] : [],
  );
  const chosen = chooseExamples(scored, algorithm, at);
  const examples = await Promise.all(
    chosen.map(async ({ id, reward }) => ({
      reward,
      transcript: (await findOutcome(store, run.id, id))?.transcript ?? [],
    })),
  );
  return {
    request: metaPrompt({ history, examples, algorithm, ...at }),
    quoted: chosen.map((episode) => episode.id),
  };
}

function proposalRow(store: Store, runId: string, { round, slot }: ProposalSlot) {
  return store.updateTable("proposals").where((where) => where.and({ run_id: runId, round, slot }));
}

/** Asks the optimiser, or is answered from the journal. Returns the request in its wire form. */
async function askOptimiser(attempt: Attempt, at: ProposalSlot, before: JournalRecord): Promise<string> {
  const { runId } = attempt.claim;
  const { store } = attempt.context;
  const { run, gateway } = await attempt.context.settings();
  const { request, quoted } = await compose(store, run, at);
  const asked = { request: gateway.wire("optimiser", request), examples: JSON.stringify(quoted) };
  if (before.steps.length === 0) {
    await attempt.record((locked) =>
      locked
        .insertInto("proposals")
        .values({ run_id: runId, ...at, ...asked })
        .onConflict((conflict) => conflict.columns(["run_id", "round", "slot"]).doUpdateSet(asked))
        .execute(),
    );
  }
  const ask = journalledAsk(new Journal(before.steps), createRecorder(attempt, gateway, before));
  const proposal = readProposal(
    await ask("optimiser", request),
    run.experiment.algorithm.maxInstructionChars,
  );
  await attempt.record((locked) =>
    proposalRow(locked, runId, at)
      .set({ proposal: JSON.stringify(proposal) })
      .execute(),
  );
  return asked.request;
}

/** One optimiser call, journalled; null if the search ended before it was made. Throws `HoldError` to wait. */
export function propose(context: WorkerContext, at: ProposalSlot): Promise<Proposed | null> {
  return withAttempt(context, proposalJournal(at), async (attempt) => {
    const read = () => readJournal(context.store, attempt.claim.runId, attempt.claim.journal);
    const before = await read();
    if (before.steps.length === 0 && isCutShort((await context.settings()).run)) return null;
    const request = await askOptimiser(attempt, at, before);
    return { requestDigest: digest(request), journalDigest: journalDigest(await read()) };
  });
}

/** Turns a round's proposals into candidates, in slot order whichever came back first. Repeats are dropped. */
export function admitCandidates(store: Store, runId: string, round: number): Promise<Admitted[]> {
  return changeRun(store, runId, async (locked) => {
    const known = new Map((await listCandidates(locked, runId)).map((c) => [c.instruction.trim(), c.id]));
    const rows = await locked
      .selectFrom("proposals")
      .select(["slot", "proposal", "candidate", "dropped"])
      .where((where) => where.and({ run_id: runId, round }))
      .orderBy("slot")
      .execute();
    const admitted: Admitted[] = [];
    for (const { slot, candidate, dropped, ...row } of rows) {
      if (dropped !== null) continue;
      const update = proposalRow(locked, runId, { round, slot });
      const proposal: Proposal = row.proposal
        ? JSON.parse(row.proposal)
        : { kind: "none", reason: "the search ended first" };
      if (proposal.kind === "none" || (candidate === null && known.has(proposal.text))) {
        const reason = proposal.kind === "none" ? proposal.reason : `a repeat of ${known.get(proposal.text)}`;
        await update.set({ dropped: reason }).execute();
        continue;
      }
      const id = candidate ?? `c${known.size}`;
      if (candidate === null) {
        const position = known.size;
        await locked
          .insertInto("candidates")
          .values({ run_id: runId, id, position, round, instruction: proposal.text })
          .execute();
        await update.set({ candidate: id }).execute();
        known.set(proposal.text, id);
      }
      admitted.push({ id, slot, instructionDigest: digest(proposal.text) });
    }
    return admitted;
  });
}
