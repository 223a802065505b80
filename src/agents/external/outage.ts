import { awakeMs, sleepAwake } from "../../core/clock.js";
import { HoldError } from "../../core/hold.js";
import type { TargetEpisode } from "../../core/target.js";
import { type AgentLost, agentFailed } from "./channel.js";

const FIRST_BACK_OFF_MS = 200;
const LONGEST_BACK_OFF_MS = 10_000;
/** How often one move may be lost while the agent is up, before its episode is held. */
const MOST_LOSSES = 5;

/** When each run's agent last answered a turn, in any conversation of this worker. */
const answeredAt = new Map<string, number>();

export function noteAnswer({ nonce }: TargetEpisode): void {
  answeredAt.set(nonce, awakeMs());
}

/** The failures of one move, and the wait after each. */
export class Outage {
  #failures = 0;
  #losses = 0;
  #since: number | null = null;
  #triedAt = awakeMs();

  constructor(private readonly episode: TargetEpisode) {}

  /** Returns when it is time to try again, or throws the hold. */
  async waitOut({ message, scope }: AgentLost): Promise<void> {
    const { nonce, experiment, loop, signal } = this.episode;
    const isUp = (answeredAt.get(nonce) ?? 0) > this.#triedAt;
    this.#triedAt = awakeMs();
    if (this.#since === null || isUp || scope === "conversation") this.#since = this.#triedAt;
    if (scope === "conversation" || (scope === null && isUp)) this.#losses += 1;
    if (this.#losses === MOST_LOSSES)
      throw agentFailed(`The agent lost this conversation ${MOST_LOSSES} times. Last: ${message}`);

    const { outageSeconds } = experiment.run;
    const leftMs = this.#since + outageSeconds * 1000 - awakeMs();
    if (leftMs <= 0) {
      throw new HoldError({
        cause: "agent_down",
        scope: "run",
        message: `The agent is down${outageSeconds > 0 ? `, and has been for ${outageSeconds} s` : ""}: ${message}`,
        wayOut: "Start it, then `pawl resume <run>`. If it has moved, add --agent.url URL.",
      });
    }
    await loop.noteRetry(`The agent failed: ${message}`);
    await sleepAwake(
      Math.min(FIRST_BACK_OFF_MS * 2 ** this.#failures++, LONGEST_BACK_OFF_MS, leftMs),
      signal,
    );
  }
}
