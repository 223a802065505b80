import type { Parts, Search, SearchSoFar } from "../../../core/optimiser.js";
import {
  type Edit,
  type Episode,
  idsOf,
  instructionWith,
  liveEdits,
  type PlaybookState,
  rulesFrom,
} from "./state.js";

/** A round in progress. `state` is the round's own copy, which its steps change. */
export interface Round {
  search: Search;
  state: PlaybookState;
  /** How many more episodes it may play. */
  left: number;
}

export interface Wanted {
  edits: readonly Edit[];
  task: string;
}

export function baseParts(search: SearchSoFar, { base }: PlaybookState): Parts {
  const found = search.candidates().find(({ id }) => id === base);
  if (!found) throw new Error(`The playbook's base, ${base}, is not among the candidates.`);
  return found.parts;
}

/** The id of the candidate with these edits. A new one is recorded as `made`, or else as a choice of rules. */
export function candidateWith(
  { search, state }: Round,
  edits: readonly Edit[],
  made?: { parents: string[]; change: string; slot?: number },
): string {
  const base = baseParts(search, state);
  const parts = { ...base, instruction: instructionWith(base.instruction, edits) };
  const change = `rules ${idsOf(rulesFrom(edits)).join(", ")}`;
  return search.keep({ parts, parents: [state.base], change, ...made }).id;
}

/** What an episode counts as having had. A replacement builds on its rule, so it is judged by what it adds. */
function inForce({ edits: all }: PlaybookState, edits: readonly Edit[]): string[] {
  const ids = new Set(idsOf(edits));
  for (const edit of all.toReversed()) {
    if (edit.op === "replace" && ids.has(edit.id)) ids.add(edit.target);
    if (edit.op === "remove" && ids.has(edit.id)) ids.delete(edit.target);
  }
  return [...ids];
}

/**
 * Plays one new trial of each, side by side, as far as the episodes last. The trials of a task share a number
 * that it has not had before, and so a seed.
 */
export async function playFresh(round: Round, wanted: readonly Wanted[]): Promise<Episode[]> {
  const { search, state } = round;
  if (wanted.length === 0) return [];
  const next = new Map<string, number>();
  for (const { task, trial } of state.episodes) if (trial >= (next.get(task) ?? 0)) next.set(task, trial + 1);
  const affordable = wanted.slice(0, round.left);
  round.left -= affordable.length;
  const playbooks = [...new Set(affordable.map(({ edits }) => edits))];
  const made = new Map(
    playbooks.map((edits) => [edits, { id: candidateWith(round, edits), had: inForce(state, edits) }]),
  );
  const played = await search.play(
    affordable.map(({ edits, task }) => ({
      candidate: made.get(edits)?.id ?? state.base,
      task,
      trial: next.get(task) ?? 0,
    })),
  );
  const episodes = played.map((one, index) => ({
    ...one,
    edits: made.get(affordable[index]?.edits ?? [])?.had ?? [],
  }));
  state.episodes.push(...new Map(episodes.map((one) => [one.episode, one])).values());
  return episodes;
}

/** Plays the task of each once more with all of the playbook. */
export function playPlaybook(round: Round, items: readonly { task: string }[]): Promise<Episode[]> {
  const edits = liveEdits(round.state);
  const tasks = [...new Set(items.map(({ task }) => task))];
  return playFresh(
    round,
    tasks.map((task) => ({ edits, task })),
  );
}
