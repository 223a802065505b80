import { randomInt } from "node:crypto";
import {
  type Endpoint,
  type RawReply,
  type Script,
  type ScriptedReply,
  startEndpoint,
} from "../../src/cli/demo/endpoint.js";
import { codeOf } from "../../src/core/errors.js";
import type { Ledger } from "./ledger.js";
import type { StoredStep } from "./store-view.js";
import { digestOf, type Variant } from "./variants.js";

export type Reply = ScriptedReply | RawReply;

export interface Call {
  digest: string;
  /** Its key. Each process is given one of its own. */
  sender: string;
  /** The undisturbed run's steps that it can be. */
  steps: StoredStep[];
  answer(instead?: Reply): void;
}

/** The scripted endpoint, behind a gate: calls wait there, so that a run is where a fault wants it. */
export class Gate {
  /** The calls that have no answer yet. */
  waiting: Call[] = [];
  /** When each sender's first call came. */
  readonly firstCalls = new Map<string, number>();
  /** Gives a reply in place of the script's. */
  meddle: ((call: Call) => Reply | undefined) | null = null;
  #closesAt: ((call: Call) => boolean) | null = null;
  #endpoint: Endpoint | undefined;
  #port = 0;

  constructor(
    readonly script: Script,
    readonly ledger: Ledger,
    readonly variant?: Variant,
  ) {}

  get url(): string {
    return `http://127.0.0.1:${this.#port}/v1`;
  }

  get isOpen(): boolean {
    return this.#closesAt !== null;
  }

  /** The port is below those that the system hands out, so that no other test gets it during an outage. */
  async listen(): Promise<void> {
    const port = this.#port || randomInt(20_000, 30_000);
    try {
      this.#endpoint = await startEndpoint((request) => this.#receive(request), { port });
      this.#port = port;
    } catch (error) {
      if (this.#port || codeOf(error) !== "EADDRINUSE") throw error;
      await this.listen();
    }
  }

  /** Drops every connection, and refuses new ones. */
  async goDown(): Promise<void> {
    await this.#endpoint?.close();
    this.waiting = [];
  }

  /** Answers calls until one meets `closesAt`, which is then the first of `waiting`. */
  open(closesAt: (call: Call) => boolean = () => false): void {
    this.#closesAt = closesAt;
    for (const call of this.take()) this.#offer(call);
  }

  close(): void {
    this.#closesAt = null;
  }

  /** Takes the waiting calls away, for the caller to answer or not. */
  take(): Call[] {
    return this.waiting.splice(0);
  }

  #offer(call: Call): void {
    if (this.#closesAt?.(call)) this.close();
    if (this.isOpen) call.answer();
    else this.waiting.push(call);
  }

  #receive(request: Parameters<Script>[0]): Promise<Reply> {
    const sender = request.headers.authorization?.replace("Bearer ", "") ?? "";
    if (!this.firstCalls.has(sender)) this.firstCalls.set(sender, performance.now());
    const hash = digestOf(request, this.variant);
    const steps = this.ledger.receive(hash);
    return new Promise((resolve) => {
      const answer = (given?: Reply): void => {
        const instead = given ?? this.meddle?.(call);
        if (instead && "raw" in instead) this.ledger.excuse(hash);
        resolve(instead ?? this.script(request));
      };
      const call = { digest: hash, sender, steps, answer };
      this.#offer(call);
    });
  }
}
