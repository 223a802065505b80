import type { ChatMessage } from "../../../core/chat.js";
import type { Question } from "../../../core/optimiser.js";
import { seedFor } from "../../../core/seeded.js";
import { askAndRead } from "../ask-and-read.js";
import { describeBriefing } from "../briefing.js";
import { evidence } from "../evidence.js";
import type { Failure } from "./groups.js";
import { diagnosisPrompt, editsPrompt, type Material, MOST_EDITS } from "./prompts.js";
import { readEdits } from "./read-edits.js";
import { type Change, type Edit, liveEdits, rulesFrom } from "./state.js";
import { noRelief } from "./symptoms.js";
import { baseParts, type Round } from "./trials.js";
import { keyOf, objectionTo } from "./vet.js";

const MOST_REJECTED_SHOWN = 12;

/** Asks about each group side by side: for a diagnosis if most of its tasks are new, and then for edits. */
async function askAbout({ search, state }: Round, groups: readonly Failure[][]) {
  const parts = baseParts(search, state);
  const question = async (
    group: Failure[],
    prompt: (material: Material) => ChatMessage[],
  ): Promise<Question> => {
    const examples = await Promise.all(group.map(({ episode }) => search.evidence(episode)));
    const messages = prompt({
      briefing: describeBriefing(await search.briefing(), parts),
      instruction: parts.instruction,
      rules: rulesFrom(liveEdits(state)),
      conversations: evidence(examples, search.algorithm.maxEvidenceChars),
    });
    const seed = seedFor("diagnosis", search.algorithm.seed, search.round, groups.indexOf(group));
    return { request: { messages, seed }, quotes: group.map(({ episode }) => episode) };
  };
  const unseen = groups.filter(
    (group) => 2 * group.filter(({ task }) => !state.attempts.includes(task)).length > group.length,
  );
  const diagnoses = await search.ask(unseen.length, (at) => question(unseen[at] ?? [], diagnosisPrompt));
  const askForEdits = (group: Failure[]): Promise<Question> => {
    const answer = diagnoses[unseen.indexOf(group)]?.answer;
    const diagnosis = answer?.kind === "reply" ? answer.text.trim() : "";
    const rejected = state.edits
      .filter((edit) => edit.rejection && group.some(({ task }) => edit.tasks.includes(task)))
      .slice(-MOST_REJECTED_SHOWN);
    return question(group, (material) => editsPrompt(material, diagnosis, rejected));
  };
  state.requests += unseen.length + groups.length;
  return askAndRead(search, groups, askForEdits, readEdits);
}

/** Has the model propose edits for each group. Returns those that are worth a test. */
export async function propose(round: Round, groups: readonly Failure[][]): Promise<Edit[]> {
  const { search, state } = round;
  const parent = liveEdits(state);
  const responses = await askAbout(round, groups);
  const proposed: Edit[] = [];

  function record(change: Change, slot: number, among: number, group: readonly Failure[]): void {
    const promptedBy = group.map(({ episode }) => episode);
    const tasks = group.map(({ task }) => task);
    const twin = proposed.find((edit) => keyOf(edit) === keyOf(change));
    if (twin) {
      twin.promptedBy = [...new Set([...twin.promptedBy, ...promptedBy])];
      twin.tasks = [...new Set([...twin.tasks, ...tasks])];
      return;
    }
    const place = { id: `r${state.edits.length + 1}`, round: search.round, slot, among };
    const edit: Edit = {
      ...change,
      ...place,
      promptedBy,
      tasks,
      kin: [],
      trials: { with: [], without: [] },
      relief: noRelief(),
      triedAlone: false,
      rejection: null,
    };
    edit.rejection = objectionTo(round, parent, edit);
    if (!edit.rejection) proposed.push(edit);
    state.edits.push(edit);
  }

  for (const { job: group, slot, reading } of responses) {
    state.attempts.push(...group.map(({ task }) => task));
    const changes = reading.changes.slice(0, MOST_EDITS);
    for (const change of changes) record(change, slot, changes.length, group);
  }
  return proposed;
}
