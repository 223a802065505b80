import { JSONRPCErrorException } from "json-rpc-2.0";
import pLimit, { type LimitFunction } from "p-limit";
import { EpisodeEnded, PlayAgain } from "../../core/endings.js";
import { HoldError } from "../../core/hold.js";
import { type Bridge, BridgeLost } from "./bridge.js";
import { ERROR_CODES, type Progress, progress } from "./protocol.js";

export interface PoolOptions {
  /** The engine's name in messages. */
  title: string;
  /** Starts a bridge and loads its data. */
  launch(): Promise<Bridge>;
  first: Bridge;
  processes: number;
  /** How many requests a shared bridge works on at once. */
  width: number;
  hangMs: number;
  taskTimeoutMs: number | null;
}

/** One episode's thread in a bridge. */
export interface Conversation {
  /** `runsTargetTools` says that the work asked for is a tool call of the Target's. */
  request(method: "start" | "answer", params: object, runsTargetTools?: boolean): Promise<Progress>;
}

/**
 * Where an episode plays. Each time that a bridge is lost while working on it, it moves one along: to a
 * bridge that takes one request at a time, which shows whose fault a loss is, and then to one of its own.
 */
type Isolation = "shared" | "singly" | "alone";

interface Member {
  bridge: Promise<Bridge>;
  limit: LimitFunction;
  conversations: number;
}

const MOST_ALONE = 2;

/** A few warm bridges, each of which plays many episodes. */
export class Pool {
  readonly #options: PoolOptions;
  readonly #members: Record<Isolation, Set<Member>> = {
    shared: new Set(),
    singly: new Set(),
    alone: new Set(),
  };
  readonly #suspects = new Map<string, Isolation>();
  readonly #aloneLimit = pLimit(MOST_ALONE);
  #conversations = 0;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#members.shared.add({
      bridge: Promise.resolve(options.first),
      limit: pLimit(options.width),
      conversations: 0,
    });
  }

  /** Gives `play` a conversation, and ends its thread however `play` ends. */
  async withConversation<T>(key: string, play: (conversation: Conversation) => Promise<T>): Promise<T> {
    const isolation = this.#suspects.get(key) ?? "shared";
    const start = () => this.#playOn(key, isolation, play);
    const result = await (isolation === "alone" ? this.#aloneLimit(start) : start());
    this.#suspects.delete(key);
    return result;
  }

  async close(): Promise<void> {
    this.#closed = true;
    const members = Object.values(this.#members).flatMap((members) => [...members]);
    await Promise.allSettled(members.map(async (member) => (await member.bridge).close()));
  }

  async #playOn<T>(
    key: string,
    isolation: Isolation,
    play: (conversation: Conversation) => Promise<T>,
  ): Promise<T> {
    if (this.#closed) throw new Error(`${this.#options.title} has been closed.`);
    const member = this.#choose(isolation);
    const conversation = this.#conversations++;
    let bridge: Bridge | undefined;
    let isOver = false;
    member.conversations++;
    try {
      const ready = await member.bridge;
      bridge = ready;
      return await play({
        request: async (method, params, runsTargetTools = false) => {
          const timeoutMs = runsTargetTools ? this.#options.taskTimeoutMs : null;
          const limitMs = this.#limitMs(isolation, timeoutMs);
          const trace = isolation === "alone" && { traceAfterSeconds: (0.8 * limitMs) / 1000 };
          const send = () => ready.request(method, { ...params, ...trace, conversation }, limitMs);
          const answer = await member.limit(send).catch((error: unknown) => {
            throw this.#explain(error, key, isolation, timeoutMs);
          });
          const made = progress.parse(answer);
          isOver = made.next.kind === "outcome";
          return made;
        },
      });
    } finally {
      if (!isOver) bridge?.notify("abandon", { conversation });
      member.conversations--;
      if (!bridge?.alive || (isolation !== "shared" && member.conversations === 0)) {
        if (this.#members[isolation].delete(member)) await bridge?.close();
      }
    }
  }

  #choose(isolation: Isolation): Member {
    const members = this.#members[isolation];
    const [emptiest] = [...members].sort((a, b) => a.conversations - b.conversations);
    const most = { shared: this.#options.processes, singly: 1, alone: MOST_ALONE }[isolation];
    if (emptiest && (emptiest.conversations === 0 || members.size >= most)) return emptiest;
    const width = isolation === "shared" ? this.#options.width : 1;
    const member = { bridge: this.#options.launch(), limit: pLimit(width), conversations: 0 };
    members.add(member);
    return member;
  }

  /** A Target's tool call may take all of `task_timeout`, but only where it keeps no other episode waiting. */
  #limitMs(isolation: Isolation, timeoutMs: number | null): number {
    const { hangMs } = this.#options;
    if (timeoutMs === null) return hangMs;
    return isolation === "alone" ? timeoutMs : Math.min(timeoutMs, hangMs);
  }

  #explain(error: unknown, key: string, isolation: Isolation, timeoutMs: number | null): unknown {
    const { title } = this.#options;
    if (error instanceof JSONRPCErrorException) {
      return error.code === ERROR_CODES.serviceDown
        ? serviceDown(error.message)
        : engineFailed(title, error.message);
    }
    if (!(error instanceof BridgeLost)) return error;
    if (!error.blamed || this.#closed) return new PlayAgain(error.message);
    if (isolation !== "alone") {
      this.#suspects.set(key, isolation === "shared" ? "singly" : "alone");
      return new PlayAgain(error.message);
    }
    if (error.hung && timeoutMs !== null) {
      return new EpisodeEnded(
        "task_timeout",
        `One tool call ran for longer than the ${timeoutMs / 1000} s of task_timeout.`,
      );
    }
    const advice = error.hung ? "\nIf it is only slow, PAWL_BRIDGE_TIMEOUT gives it more seconds." : "";
    return engineFailed(title, error.message + advice);
  }
}

function serviceDown(message: string): HoldError {
  const wayOut = "Fix the server and run `pawl resume <run>`.";
  return new HoldError({ cause: "endpoint_down", scope: "run", message, wayOut });
}

function engineFailed(title: string, pythonsError: string): HoldError {
  return new HoldError({
    cause: "engine_failed",
    scope: "episode",
    message: `${title} failed on this episode.\n${pythonsError.trim()}`,
    wayOut:
      "Fix the cause and run `pawl resume <run>`, or leave the episode unscored with " +
      '`pawl resolve <run> --episode <episode> --unscored --reason "…"`.',
  });
}
