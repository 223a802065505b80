// A worker keeps the open round paused at its latest step, so that the optimiser does each piece of work once.
// That is only a short cut. A worker with no such round runs it from its top, and comes to the same place.

import pLimit from "p-limit";
import { getRun, type Run } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { readState } from "./record.js";
import { emptyTrace, type Trace, traceRound } from "./trace.js";

interface Pause {
  trace: Trace;
  /** Reads the last step's answers, and runs to the next step. Absent once the round can go no further. */
  resume?(): Promise<Pause>;
}

async function begin(store: Store, run: Run, round: number): Promise<Pause> {
  const state = await readState(store, run);
  // If another worker has closed the round meanwhile, that may be the next round's state.
  if (((await getRun(store, run.id)).closedRound ?? -1) >= round) return { trace: emptyTrace() };
  let waiting: { resolve(pause: Pause): void; reject(error: unknown): void };
  const nextPause = (go: () => void) =>
    new Promise<Pause>((resolve, reject) => {
      waiting = { resolve, reject };
      go();
    });
  const pause = (_: unknown, trace: Trace) =>
    new Promise<boolean>((goOn) => waiting.resolve({ trace, resume: () => nextPause(() => goOn(true)) }));
  return nextPause(() => {
    traceRound(store, run, { round, state }, pause).then(
      (trace) => waiting.resolve({ trace }),
      (error) => waiting.reject(error),
    );
  });
}

export interface Destination {
  round: number;
  /** Whether the round has come far enough. By default it runs as far as the store can answer it. */
  isThere?(trace: Trace): boolean;
  /** Whether it has come too far, and must begin again. */
  isPast?(trace: Trace): boolean;
}

/** Brings a round to a place, where it stays until `use` is done. It reads the store, so call it in no transaction. */
export type OpenRound = <T>(run: Run, to: Destination, use: (trace: Trace) => Promise<T>) => Promise<T>;

export function keepOpenRound(store: Store): OpenRound {
  const inTurn = pLimit(1);
  let kept: { version: string; pause: Pause } | undefined;

  return (run, { round, isThere, isPast }, use) =>
    inTurn(async () => {
      // A decision or a stop can change what the store answers.
      const version = JSON.stringify([round, run.decisions, run.stopReason]);
      const earlier = kept?.version === version && !isPast?.(kept.pause.trace) ? kept.pause : undefined;
      kept = undefined;
      let pause = earlier ?? (await begin(store, run, round));
      while (pause.resume && !isThere?.(pause.trace)) pause = await pause.resume();
      // One that met a missing answer cannot go on when that comes.
      if (pause.resume || pause.trace.state !== undefined) kept = { version, pause };
      return use(pause.trace);
    });
}
