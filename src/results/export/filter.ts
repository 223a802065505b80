import { InputError } from "../../core/errors.js";
import { BASELINE } from "../../core/optimiser.js";
import { findCandidate } from "../../store/candidates.js";
import { type EpisodeFilter, IDLE } from "../../store/episodes.js";
import type { Run } from "../../store/runs.js";
import type { Phase, Store } from "../../store/tables.js";

export interface Choice {
  /** An id, `winner`, `baseline` or `idle`. */
  candidate?: string | undefined;
  phase?: Phase | undefined;
}

export async function candidateNamed(store: Store, run: Run, name: string): Promise<string> {
  const id = name === "winner" ? run.winner : name === "baseline" ? BASELINE : name;
  if (id === null) {
    throw new InputError(
      `The run ${run.id} has no frozen winner yet.\nName what it has, as in --candidate baseline --phase search.`,
    );
  }
  if (id === IDLE || (await findCandidate(store, run.id, id))) return id;
  throw new InputError(
    `The run ${run.id} has no candidate ${name}.\nGive --candidate an id such as c1, or winner, baseline or idle.`,
  );
}

/** The finished episodes that `--candidate` and `--phase` choose. */
export async function filterFor(
  store: Store,
  run: Run,
  { candidate, phase }: Choice,
): Promise<EpisodeFilter> {
  return {
    state: "done",
    ...(candidate !== undefined && { candidate: await candidateNamed(store, run, candidate) }),
    ...(phase && { phase }),
  };
}
