import { RestartAfterHold } from "../../core/endings.js";
import type { TargetEpisode } from "../../core/target.js";

/** An agent may well settle some conversations without its instruction, but hardly the first few. */
const FIRST_EPISODES = 3;

/** How many episodes have ended with no request that carried their candidate; null once any request has. */
const misses = new Map<string, number | null>();

/** An agent whose code has the baseline carries that in any case, so the other candidates are counted apart. */
function keyOf({ nonce, parts, baseline }: TargetEpisode): string {
  return `${nonce} ${parts.instruction === baseline.instruction}`;
}

export function noteCarried(episode: TargetEpisode): void {
  misses.set(keyOf(episode), null);
}

export const HOW_TO_DELIVER = {
  request:
    "Make the agent put the request's `instruction` into its prompt unchanged, and call the model at `model_url`. To leave its prompt code as it is, start a new run with agent.delivery: replace.",
  replace:
    "Make the agent call the model at `model_url`, with a prompt that holds the baseline word for word. Write what it fills in as {{placeholders}} in the baseline.",
};

/** Notes an episode that never showed a model its candidate. Throws if the first ones are all like that. */
export function noteMissed(episode: TargetEpisode, delivery: keyof typeof HOW_TO_DELIVER): void {
  const before = misses.get(keyOf(episode));
  if (before === null) return;
  const count = (before ?? 0) + 1;
  misses.set(keyOf(episode), count);
  if (count < Math.min(FIRST_EPISODES, episode.firstEpisodes ?? FIRST_EPISODES)) return;
  throw new RestartAfterHold({
    cause: "candidate_unused",
    scope: "run",
    message: `No model request of the first episodes carried the candidate's instruction (agent.delivery is ${delivery}), so every candidate would be the same agent.`,
    wayOut: `${HOW_TO_DELIVER[delivery]}\nOnce the agent is fixed: \`pawl resume <run>\`.`,
  });
}
