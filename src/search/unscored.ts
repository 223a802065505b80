import type { Hold } from "../core/hold.js";
import { countEpisodes } from "../store/episodes.js";
import { lastListed } from "../store/evaluations.js";
import type { Store } from "../store/tables.js";

const MOST_UNSCORED = { episodes: 3, share: 0.05 };
const FAULTS = ["simulator_fault", "judge_fault"] as const;

function faulted(store: Store, runId: string) {
  return store
    .selectFrom("episodes")
    .where("run_id", "=", runId)
    .where("termination", "in", FAULTS)
    .where("accepted", "=", 0);
}

/** A hold once the simulator and the judge have left too many episodes unscored for a mean to be trusted. */
export async function unscoredHold(store: Store, runId: string): Promise<Hold | null> {
  const counts = await faulted(store, runId)
    .select(["termination", (select) => select.fn.countAll().as("episodes")])
    .groupBy("termination")
    .execute();
  const unscored = counts.reduce((sum, count) => sum + Number(count.episodes), 0);
  if (unscored <= MOST_UNSCORED.episodes) return null;
  const listed = await countEpisodes(store, runId);
  if (unscored <= MOST_UNSCORED.share * listed) return null;
  const roles = counts.map((count) => `the ${count.termination?.replace("_fault", "")}`).join(" and ");
  return {
    cause: "too_many_unscored",
    scope: "run",
    message: `${unscored} of ${listed} episodes are unscored, because ${roles} gave no usable reply.`,
    wayOut:
      "Fix the model's endpoint, and `pawl resume <run>` asks again. " +
      "`pawl resume <run> --accept-unscored` goes on without them.",
  };
}

export async function acceptUnscored(store: Store, runId: string): Promise<void> {
  await store
    .updateTable("episodes")
    .set({ accepted: 1 })
    .where("run_id", "=", runId)
    .where("termination", "in", FAULTS)
    .execute();
}

/** Lets the unscored episodes of the open evaluation go on from their journals. Closed scores stay as they are. */
export async function reopenUnscored(store: Store, runId: string): Promise<void> {
  const open = (await lastListed(store, runId))?.evaluation ?? "";
  const ids = faulted(store, runId).where("evaluation", "=", open).select("id");
  await store.deleteFrom("transcripts").where("run_id", "=", runId).where("episode", "in", ids).execute();
  const unknown = {
    finished_at: null,
    termination: null,
    summary: null,
    journal_digest: null,
    transcript_digest: null,
  };
  await store
    .updateTable("episodes")
    .set((old) => ({ ...unknown, state: "pending", reported: 0, reopened: old("reopened", "+", 1) }))
    .where("run_id", "=", runId)
    .where("id", "in", ids)
    .execute();
}
