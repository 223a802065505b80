import { awakeMs } from "../../core/clock.js";
import type { CatchUp } from "./catch-up.js";
import { agentFailed } from "./channel.js";

const LOOK_MS = 100;
/** How long a request that the record lacks may wait for the recorded ones, which would come at once. */
const GRACE_MS = 5_000;

/** Notices an agent that has fallen silent, or that waits on a request which it did not make before. */
export class Watch {
  #asking = false;
  #serving = 0;
  #heardAt = awakeMs();
  #heldBack: { what: string; release(): void }[] = [];
  readonly #timer: NodeJS.Timeout;

  constructor(
    private readonly catchUp: CatchUp,
    timeoutSeconds: number,
    fail: (failure: unknown) => void,
  ) {
    this.#timer = setInterval(() => {
      const quietMs = awakeMs() - this.#heardAt;
      const [waiting] = this.#heldBack;
      if (waiting && quietMs > Math.min(GRACE_MS, timeoutSeconds * 1000))
        fail(catchUp.diverged(waiting.what));
      else if (this.#asking && this.#serving === 0 && quietMs > timeoutSeconds * 1000)
        fail(
          agentFailed(
            `The agent neither answered nor made a call within agent.timeout, ${timeoutSeconds} s.`,
          ),
        );
    }, LOOK_MS);
  }

  /** Pawl waits for the agent's answer. */
  asking<T>(answer: Promise<T>): Promise<T> {
    this.#asking = true;
    this.#heardAt = awakeMs();
    return answer.finally(() => {
      this.#asking = false;
    });
  }

  /** The agent waits for Pawl's. */
  serving<T>(answer: Promise<T>): Promise<T> {
    this.#serving += 1;
    this.#heardAt = awakeMs();
    return answer.finally(() => {
      this.#serving -= 1;
      this.#heardAt = awakeMs();
    });
  }

  /** Holds a new request back until the agent has asked for all that the record has. */
  async caughtUp(what: string): Promise<void> {
    if (!this.catchUp.done) await new Promise<void>((release) => this.#heldBack.push({ what, release }));
  }

  /** The record has answered something. */
  progressed(): void {
    if (this.catchUp.done) for (const { release } of this.#heldBack.splice(0)) release();
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
