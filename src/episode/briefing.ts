import type { Episode } from "../core/benchmark.js";
import { BASELINE, type Briefing } from "../core/optimiser.js";
import type { Outcome } from "../core/outcome.js";
import { rulesOf } from "../core/rules.js";
import type { EpisodeRecord } from "../store/episodes.js";
import type { Run } from "../store/runs.js";

/** More than one, since an episode can end before the Target is asked. */
export const BRIEFED_TASKS = 5;

/**
 * Plays an episode. For the baseline's first few on train, the outcome also keeps the policy and tools that the
 * Target was shown. That is how an optimiser sees them on any benchmark, and how the audit has them.
 */
export async function withBriefing(
  { job, splits, experiment }: Run,
  { candidate, task, trial }: EpisodeRecord,
  episode: Episode,
  play: (episode: Episode) => Promise<Outcome>,
): Promise<Outcome> {
  const isFirst =
    candidate === BASELINE && trial === 0 && splits.train.slice(0, BRIEFED_TASKS).includes(task);
  if (!isFirst || job.kind !== "run" || !rulesOf(experiment).keepsBriefing) return play(episode);
  let briefing: Briefing | undefined;
  const outcome = await play({
    ...episode,
    target(scene) {
      briefing ??= { policy: scene.policy, tools: scene.tools };
      return episode.target(scene);
    },
  });
  return { ...outcome, briefing };
}
