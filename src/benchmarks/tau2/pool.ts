import { JSONRPCErrorException } from "json-rpc-2.0";
import pLimit, { type LimitFunction } from "p-limit";
import { EpisodeEnded, PlayAgain } from "../../core/endings.js";
import { HoldError } from "../../core/hold.js";
import { type Bridge, BridgeLost } from "./bridge.js";
import { type Progress, progress } from "./protocol.js";

export interface PoolOptions {
  /** Starts a bridge and loads its data. */
  launch(): Promise<Bridge>;
  first: Bridge;
  processes: number;
  /** How many requests a shared bridge works on at once. */
  width: number;
  hangMs: number;
  taskTimeoutMs: number | null;
}

/** One conversation's place in a bridge. */
export interface Seat {
  /** `runsTargetTools` says that the work asked for is a tool call of the Target's. */
  request(method: "start" | "answer", params: object, runsTargetTools?: boolean): Promise<Progress>;
}

/**
 * Where an episode plays. Each time that a bridge is lost while working on it, it moves one along: to a
 * bridge that takes one request at a time, which shows whose fault a loss is, and then to one of its own.
 */
type Standing = "shared" | "singly" | "alone";

interface Place {
  bridge: Promise<Bridge>;
  limit: LimitFunction;
  seats: number;
}

const MOST_ALONE = 2;

/** A few warm bridges, each of which plays many episodes. */
export class Pool {
  readonly #options: PoolOptions;
  readonly #places: Record<Standing, Set<Place>> = { shared: new Set(), singly: new Set(), alone: new Set() };
  readonly #suspects = new Map<string, Standing>();
  readonly #aloneLimit = pLimit(MOST_ALONE);
  #conversations = 0;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#places.shared.add({
      bridge: Promise.resolve(options.first),
      limit: pLimit(options.width),
      seats: 0,
    });
  }

  /** Gives `play` a seat, and ends the conversation's thread however `play` ends. */
  async withSeat<T>(key: string, play: (seat: Seat) => Promise<T>): Promise<T> {
    const standing = this.#suspects.get(key) ?? "shared";
    const sit = () => this.#sit(key, standing, play);
    const result = await (standing === "alone" ? this.#aloneLimit(sit) : sit());
    this.#suspects.delete(key);
    return result;
  }

  async close(): Promise<void> {
    this.#closed = true;
    const places = Object.values(this.#places).flatMap((places) => [...places]);
    await Promise.allSettled(places.map(async (place) => (await place.bridge).close()));
  }

  async #sit<T>(key: string, standing: Standing, play: (seat: Seat) => Promise<T>): Promise<T> {
    if (this.#closed) throw new Error("The τ² benchmark has been closed.");
    const place = this.#choose(standing);
    const conversation = this.#conversations++;
    let bridge: Bridge | undefined;
    place.seats++;
    try {
      const ready = await place.bridge;
      bridge = ready;
      return await play({
        request: async (method, params, runsTargetTools = false) => {
          const timeoutMs = runsTargetTools ? this.#options.taskTimeoutMs : null;
          const limitMs = this.#limitMs(standing, timeoutMs);
          const trace = standing === "alone" && { traceAfterSeconds: (0.8 * limitMs) / 1000 };
          const send = () => ready.request(method, { ...params, ...trace, conversation }, limitMs);
          const answer = await place.limit(send).catch((error: unknown) => {
            throw this.#explain(error, key, standing, timeoutMs);
          });
          return progress.parse(answer);
        },
      });
    } finally {
      bridge?.notify("abandon", { conversation });
      place.seats--;
      if (!bridge?.alive || (standing !== "shared" && place.seats === 0)) {
        if (this.#places[standing].delete(place)) await bridge?.close();
      }
    }
  }

  #choose(standing: Standing): Place {
    const places = this.#places[standing];
    const [emptiest] = [...places].sort((a, b) => a.seats - b.seats);
    const most = { shared: this.#options.processes, singly: 1, alone: MOST_ALONE }[standing];
    if (emptiest && (emptiest.seats === 0 || places.size >= most)) return emptiest;
    const width = standing === "shared" ? this.#options.width : 1;
    const place = { bridge: this.#options.launch(), limit: pLimit(width), seats: 0 };
    places.add(place);
    return place;
  }

  /** A Target's tool call may take all of `task_timeout`, but only where it keeps no other episode waiting. */
  #limitMs(standing: Standing, timeoutMs: number | null): number {
    const { hangMs } = this.#options;
    if (timeoutMs === null) return hangMs;
    return standing === "alone" ? timeoutMs : Math.min(timeoutMs, hangMs);
  }

  #explain(error: unknown, key: string, standing: Standing, timeoutMs: number | null): unknown {
    if (error instanceof JSONRPCErrorException) return engineFailed(error.message);
    if (!(error instanceof BridgeLost)) return error;
    if (!error.blamed || this.#closed) return new PlayAgain(error.message);
    if (standing !== "alone") {
      this.#suspects.set(key, standing === "shared" ? "singly" : "alone");
      return new PlayAgain(error.message);
    }
    if (error.hung && timeoutMs !== null) {
      return new EpisodeEnded(
        "task_timeout",
        `One tool call ran for longer than the ${timeoutMs / 1000} s of task_timeout.`,
      );
    }
    const patience = error.hung ? "\nIf it is only slow, PAWL_BRIDGE_TIMEOUT gives it more seconds." : "";
    return engineFailed(error.message + patience);
  }
}

function engineFailed(pythonsError: string): HoldError {
  return new HoldError({
    cause: "engine_failed",
    scope: "episode",
    message: `The τ² engine failed on this episode.\n${pythonsError.trim()}`,
    wayOut:
      "Fix the cause and run `pawl resume <run>`, or leave the episode unscored with " +
      '`pawl resolve <run> --episode <episode> --unscored --reason "…"`.',
  });
}
