// The objections to an edit that cost no episode.
import { some } from "../../../core/figures.js";
import { strayMarkup } from "../kept-text.js";
import { quoteFinder, words } from "../quotes.js";
import { LONGEST_RULE } from "./prompts.js";
import { type Change, type Edit, instructionWith, type Rejection, rulesFrom } from "./state.js";
import { baseParts, type Round } from "./trials.js";

/** Equal for edits that differ only in case, spacing or punctuation. */
export function keyOf(change: Change): string {
  return change.op === "remove" ? `-${change.target}` : words(change.text).join(" ");
}

/** Whether these edits make an instruction longer than the experiment allows. */
export function isTooLong({ search, state }: Round, edits: readonly Edit[]): boolean {
  const { length } = [...instructionWith(baseParts(search, state).instruction, edits)];
  return length > (search.algorithm.maxInstructionChars ?? Number.POSITIVE_INFINITY);
}

function faultOf(round: Round, parent: readonly Edit[], edit: Edit): string | undefined {
  const { search, state } = round;
  if (edit.op !== "add" && !rulesFrom(parent).some(({ id }) => id === edit.target)) {
    return `there is no rule ${edit.target}`;
  }
  if (edit.op === "remove") return undefined;
  if (edit.text.length > LONGEST_RULE) return `it is longer than ${LONGEST_RULE} characters`;
  // A task id such as "12" or "refund" is also an ordinary word.
  const taskIds = search.train.filter((task) => /\p{L}/u.test(task) && /\d/.test(task));
  const quoted = quoteFinder([...search.identifiers, ...taskIds])(edit.text);
  if (quoted.length > 0) return `it quotes ${some(quoted)} from a task`;
  const stray = strayMarkup(baseParts(search, state).instruction, edit.text);
  if (stray) return `it has ${stray}, which only the baseline may bring in`;
  if (isTooLong(round, [...parent, edit]))
    return "the instruction would pass algorithm.max_instruction_chars";
  return undefined;
}

const MOST_TRIES = 3;

/** A few trials can miss a good edit. So one that showed little or no help may try again, if a new task prompts it. */
function repeatOf({ state }: Round, edit: Edit): Edit | undefined {
  const key = keyOf(edit);
  const earlier = state.edits.filter(
    (other) =>
      !["invalid", "repeat", "untested"].includes(other.rejection?.cause ?? "") && keyOf(other) === key,
  );
  const mayRetry =
    earlier.length < MOST_TRIES &&
    earlier.every(({ rejection }) => rejection?.cause === "no_help" || rejection?.cause === "narrow") &&
    edit.tasks.some((task) => !earlier.some(({ tasks }) => tasks.includes(task)));
  return mayRetry ? undefined : earlier.at(-1);
}

export function objectionTo(round: Round, parent: readonly Edit[], edit: Edit): Rejection | null {
  const fault = faultOf(round, parent, edit);
  if (fault) return { cause: "invalid", reason: fault };
  const repeated = repeatOf(round, edit);
  return repeated ? { cause: "repeat", reason: `it repeats ${repeated.id}` } : null;
}
