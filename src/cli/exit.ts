import type { Result } from "../results/result-types.js";

export const EXIT = { done: 0, failed: 1, badInput: 2, held: 3, regression: 4, interrupted: 130 } as const;

/** The status of a completed run. A gate that cannot decide counts as on hold. */
export function exitFor({ gate }: Result): number {
  return { pass: EXIT.done, regression: EXIT.regression, undecided: EXIT.held }[gate?.verdict ?? "pass"];
}

let handler: (signal: NodeJS.Signals) => void = () => process.exit(EXIT.interrupted);

/** From now on, a first Ctrl-C, SIGTERM or hang-up aborts the returned signal, and a second ends the process. */
export function interruptible(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  handler = (name) => {
    // npm passes on the Ctrl-C that the terminal has already sent to its child, which is no second one.
    if (controller.signal.aborted && performance.now() - firstAt > 500) process.exit(EXIT.interrupted);
    firstAt ||= performance.now();
    controller.abort(name);
  };
  return controller.signal;
}

export function handleSignals(): void {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => handler(name));
  // A reader that has gone, as `head` does, must not stop a run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}

/** Ends the process once its output has been written, whatever sockets and timers are left. */
export async function exit(status: number): Promise<never> {
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
  );
  process.exit(status);
}
