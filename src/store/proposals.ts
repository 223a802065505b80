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
