import { setTimeout as sleep } from "node:timers/promises";
import { isModelCall, type StoredStep } from "./store-view.js";
import { ROUNDS, type TestRun } from "./test-run.js";

export const PHASES = [
  "conversing",
  "proposing",
  "judging",
  "freezing",
  "sealed test",
  "writing the result",
] as const;
export type Phase = (typeof PHASES)[number];

/** No model is called in these two phases, so their moments are found in the run's row. */
const MARKS = {
  freezing: [`closed_round = ${ROUNDS}`, "winner is not null"],
  "writing the result": ["finished_at is not null", "state = 'completed'"],
};

/** A step of the undisturbed run, or a condition on the run's row. `order` is its place among the steps. */
export type Moment = { order: number } & ({ step: StoredStep } | { phase: keyof typeof MARKS; mark: string });

function phaseOf({ kind, sealed }: StoredStep): Phase {
  if (kind === "optimiser") return "proposing";
  if (kind === "judge") return "judging";
  return sealed ? "sealed test" : "conversing";
}

/** Every moment of a phase, in order. */
export function momentsOf(phase: Phase, steps: readonly StoredStep[]): Moment[] {
  if (phase === "freezing" || phase === "writing the result") {
    const next = phase === "freezing" ? steps.findIndex((step) => step.sealed) : steps.length;
    return MARKS[phase].map((mark, index) => ({ order: next - 1 / (index + 2), phase, mark }));
  }
  return steps.flatMap((step, order) =>
    isModelCall(step) && phaseOf(step) === phase ? [{ order, step }] : [],
  );
}

/** Lets the run go on until a call meets `wanted`, and returns its phase; null if no call was left. */
export async function reachCall(
  run: TestRun,
  wanted: (steps: StoredStep[]) => boolean,
): Promise<Phase | null> {
  const { gate, store } = run;
  gate.open((call) => wanted(call.steps));
  await run.waitFor("a call", () => !gate.isOpen || store.has("select 1 from runs where finished_at > ''"));
  const step = gate.waiting[0]?.steps[0];
  gate.close();
  return step ? phaseOf(step) : null;
}

/** These phases last for milliseconds, so the hosts are stopped there. The fault kills them or wakes them. */
async function reachMark(run: TestRun, phase: Phase, mark: string): Promise<Phase | null> {
  const { gate, store } = run;
  const isThere = (): boolean => store.has(`select 1 from runs where ${mark}`);
  gate.open(({ steps }) => phase === "freezing" && steps.some((step) => step.sealed));
  await run.waitFor(phase, async () => {
    for (let looks = 0; looks < 2_000 && !isThere(); looks++) await sleep(1);
    if (!isThere()) return false;
    await sleep(run.random() * 10);
    run.signalHosts("SIGSTOP");
    return true;
  });
  gate.close();
  if (run.hosts.some((host) => host.child.exitCode !== null)) {
    run.signalHosts("SIGCONT");
    return null;
  }
  const testing = store.has("select 1 from episodes where phase = 'sealed' and started_at is not null");
  return phase === "freezing" && testing ? "sealed test" : phase;
}

/** Brings the run to a moment, or to its next call if it is past that. Returns the phase that it is then in. */
export function reach(run: TestRun, moment: Moment): Promise<Phase | null> {
  if ("mark" in moment) return reachMark(run, moment.phase, moment.mark);
  const { journal, number } = moment.step;
  const passed = run.store.journals().some(({ id, next }) => id === journal && next > number);
  return reachCall(
    run,
    (steps) => passed || steps.some((step) => step.journal === journal && step.number >= number),
  );
}
