import { awakeMs } from "../core/clock.js";
import type { ModelSettings } from "../core/experiment.js";

type Limits = ModelSettings["limits"];

const MINUTE_MS = 60_000;

/**
 * Admits calls to one endpoint, first come first served. Rates are kept by even spacing, since providers
 * enforce a minute's limit over seconds and refuse a burst that a minute's window would allow.
 */
export class Limiter {
  #concurrency = Infinity;
  #msPerRequest = 0;
  #msPerToken = 0;
  #inFlight = 0;
  #pausedUntil = 0;
  #nextRequestAt = 0;
  #nextTokensAt = 0;
  #timer: NodeJS.Timeout | undefined;
  readonly #waiting = new Set<{ tokens: number; admit(): void }>();

  /** When the endpoint last gave anyone a reply, in waking time. */
  answeredAt = 0;

  /** Of the roles that share an endpoint, the strictest sets each limit. */
  restrict({ concurrency, requestsPerMinute, tokensPerMinute }: Limits): void {
    this.#concurrency = Math.min(this.#concurrency, concurrency ?? Infinity);
    this.#msPerRequest = Math.max(this.#msPerRequest, MINUTE_MS / (requestsPerMinute ?? Infinity));
    this.#msPerToken = Math.max(this.#msPerToken, MINUTE_MS / (tokensPerMinute ?? Infinity));
  }

  /** Takes a place if that needs no wait. */
  tryEnter(tokens: number): boolean {
    return this.#waiting.size === 0 && this.#take(tokens);
  }

  enter(tokens: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const giveUp = () => {
        this.#waiting.delete(waiter);
        reject(signal.reason);
        this.#admit();
      };
      const admit = () => {
        signal.removeEventListener("abort", giveUp);
        resolve();
      };
      const waiter = { tokens, admit };
      signal.addEventListener("abort", giveUp, { once: true });
      this.#waiting.add(waiter);
      this.#admit();
    });
  }

  /** Gives a place back. `extraTokens` is what the call used beyond its estimate, and may be negative. */
  leave(extraTokens: number): void {
    this.#inFlight--;
    this.#nextTokensAt += extraTokens * this.#msPerToken;
    this.#admit();
  }

  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, awakeMs() + ms);
  }

  #opensAt(): number {
    return Math.max(this.#pausedUntil, this.#nextRequestAt, this.#nextTokensAt);
  }

  #take(tokens: number): boolean {
    const now = awakeMs();
    if (this.#inFlight >= this.#concurrency || now < this.#opensAt()) return false;
    this.#inFlight++;
    this.#nextRequestAt = now + this.#msPerRequest;
    this.#nextTokensAt = now + tokens * this.#msPerToken;
    return true;
  }

  #admit(): void {
    clearTimeout(this.#timer);
    for (const waiter of this.#waiting) {
      if (!this.#take(waiter.tokens)) break;
      this.#waiting.delete(waiter);
      waiter.admit();
    }
    if (this.#waiting.size > 0 && this.#inFlight < this.#concurrency) {
      const wait = Math.min(this.#opensAt() - awakeMs(), MINUTE_MS);
      this.#timer = setTimeout(() => this.#admit(), Math.max(wait, 1));
    }
  }
}
