import type { ProposalsTable, Store } from "./tables.js";

/** A run's proposals in order, without their requests, which are large. */
export function listProposals(store: Store, runId: string) {
  return store
    .selectFrom("proposals")
    .select(["round", "slot", "candidate", "dropped"])
    .where("run_id", "=", runId)
    .orderBy("round")
    .orderBy("slot")
    .execute();
}

export function findProposal(
  store: Store,
  runId: string,
  { round, slot }: Pick<ProposalsTable, "round" | "slot">,
) {
  return store
    .selectFrom("proposals")
    .selectAll()
    .where((where) => where.and({ run_id: runId, round, slot }))
    .executeTakeFirst();
}

type ProposalSlot = Pick<ProposalsTable, "round" | "slot">;

/** Stores a request that is about to be sent, in place of an earlier one that was never answered. */
export async function saveRequest(
  store: Store,
  runId: string,
  at: ProposalSlot,
  asked: Pick<ProposalsTable, "request" | "examples">,
): Promise<void> {
  await store
    .insertInto("proposals")
    .values({ run_id: runId, ...at, ...asked })
    .onConflict((conflict) => conflict.columns(["run_id", "round", "slot"]).doUpdateSet(asked))
    .execute();
}

/** Records the candidate that a response gave, or why it gave none. */
export async function settleProposal(
  store: Store,
  runId: string,
  at: ProposalSlot,
  outcome: Partial<Pick<ProposalsTable, "candidate" | "dropped">>,
): Promise<void> {
  await store
    .updateTable("proposals")
    .set(outcome)
    .where((where) => where.and({ run_id: runId, ...at }))
    .execute();
}

/** Why responses gave no candidate, in the rounds after this one. */
export function listDropped(store: Store, runId: string, afterRound: number) {
  return store
    .selectFrom("proposals")
    .select(["round", "dropped"])
    .where("run_id", "=", runId)
    .where("round", ">", afterRound)
    .where("dropped", "is not", null)
    .orderBy("round")
    .orderBy("slot")
    .execute();
}
