import type { Hold } from "../core/hold.js";
import { countEpisodes, type EpisodeRecord } from "../store/episodes.js";
import { BASELINE_EVALUATION } from "../store/evaluations.js";
import { changeRun, isCutShort, type Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { canAfford, hasBudget, type Rates, readRates } from "./allowance.js";
import { stopSearch } from "./rounds.js";
import { unscoredHold } from "./unscored.js";

/** Whether an unfinished episode may be played now: yes, never, or after a hold. */
export type Admission = (run: Run, episode: EpisodeRecord) => Promise<"play" | "skip" | Hold>;

export function createAdmission(store: Store): Admission {
  // Read once for each evaluation: counting the episodes for every one of them would grow with their square.
  let known: { evaluation: string; rates?: Rates; listed?: number } | undefined;
  function knownOf({ evaluation }: EpisodeRecord): NonNullable<typeof known> {
    if (known?.evaluation !== evaluation) known = { evaluation };
    return known;
  }

  async function leavesTheTestItsShare(run: Run, episode: EpisodeRecord): Promise<boolean> {
    if (!hasBudget(run) || episode.evaluation === BASELINE_EVALUATION || episode.startedAt !== null)
      return true;
    const read = knownOf(episode);
    read.rates ??= await readRates(store, run);
    return canAfford(store, run, read.rates, { episodes: 1, proposals: 0 });
  }

  return async (run, episode) => {
    if (episode.phase !== "sealed") {
      if (isCutShort(run)) return "skip";
      if (!(await leavesTheTestItsShare(run, episode))) {
        await changeRun(store, run.id, async (locked, now) => {
          if (!isCutShort(now)) await stopSearch(locked, now, "budget_mid_round");
        });
        return "skip";
      }
    }
    const read = knownOf(episode);
    const hold = await unscoredHold(store, run.id, async (phase) => {
      read.listed ??= await countEpisodes(store, run.id, { phase });
      return read.listed;
    });
    return hold ?? "play";
  };
}
