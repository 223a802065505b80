import { decide, RECHECK, type TaskTrials, toPlayAgain } from "../../src/results/gate/decide.js";

export interface PlayedTask {
  baseline: (number | null)[];
  mustPass?: boolean;
  /** The reward of the task's next trial. */
  play(): number | null;
}

/** Plays a gate as the workflow does, with one first trial a task. */
export function playGate(played: readonly PlayedTask[], margin = 0.05) {
  const tasks = played.map(({ baseline, mustPass = false, play }, index) => {
    return {
      task: `${index}`,
      must_pass: mustPass,
      baseline,
      first: [play()],
      again: [] as (number | null)[],
    } satisfies TaskTrials;
  });
  for (let round = 0; round < RECHECK.rounds; round++) {
    for (const id of toPlayAgain(tasks, margin)) {
      tasks[Number(id)]?.again.push(
        ...Array.from({ length: RECHECK.trials }, () => played[Number(id)]?.play() ?? null),
      );
    }
  }
  return {
    ...decide(tasks, margin),
    episodes: tasks.flatMap(({ first, again }) => [...first, ...again]).length,
  };
}
