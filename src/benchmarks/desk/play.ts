import type { Episode, Verdict } from "../../core/benchmark.js";
import { EpisodeEnded } from "../../core/endings.js";
import type { Experiment } from "../../core/experiment.js";
import { type Outcome, type Termination, withGuardsUnchecked } from "../../core/outcome.js";
import { seedFor } from "../../core/seeded.js";
import type { Turn } from "../../core/transcript.js";
import { converse } from "./conversation.js";
import { type Line, labelsOf, uncheckedBy } from "./sheet.js";
import type { Task } from "./task-schema.js";
import { fillText, textAt } from "./template.js";
import { toldRequest } from "./told.js";
import { type DeskContext, linesOf, refuseEmptyChecks, setUpTrial } from "./trial.js";
import { World } from "./world.js";

export interface PlayContext extends DeskContext {
  task: Task;
  experiment: Experiment;
  /** The agent does nothing, and no model is called. */
  idle: boolean;
}

type ConversationEnd = Pick<Outcome, "termination" | "reason"> & { reward?: 0 | null };

const CUT_SHORT: Partial<Record<Termination, string>> = {
  max_steps: "The conversation used all of agent.max_steps.",
  too_many_errors: "Too many of the Target's tool calls were refused.",
};

function endingOf(error: unknown): ConversationEnd {
  if (!(error instanceof EpisodeEnded)) throw error;
  return { termination: error.termination, reason: error.message, reward: error.reward };
}

/** One trial: a clean world, the conversation, the sheet, and the world's removal. */
export async function playEpisode(episode: Episode, context: PlayContext): Promise<Outcome> {
  const { desk, task, experiment, idle } = context;
  const world = new World(desk.settings, task, episode, context.services, desk.rules);
  const trial = await setUpTrial(world, context, task);
  await refuseEmptyChecks(desk, task, trial);
  const { start, dispatcher } = trial;
  const filled = (text: string): string => fillText(text, world.values);

  const greeting = desk.rules.deskIsStrict ? filled(desk.settings.greeting) : desk.settings.greeting;
  const transcript: Turn[] = idle ? [] : [{ from: "agent", text: greeting, calls: [] }];
  const { goal, persona } = task.customer;
  let ending: ConversationEnd = idle
    ? { termination: "agent_stop", reason: null }
    : await converse(episode, {
        given: { policy: desk.policy, fact: (name) => textAt(world.values, name), world },
        customer: { goal: filled(goal), persona: persona && filled(persona) },
        dispatcher,
        transcript,
        maxSteps: experiment.agent.maxSteps,
        seed: seedFor(experiment.benchmark.seed, "trial", episode.trial),
      }).then((termination): ConversationEnd => {
        const reason = CUT_SHORT[termination];
        return reason ? { termination, reason, reward: 0 } : { termination, reason: null };
      }, endingOf);

  const end = await world.finalSnapshot();
  const bypassed = desk.rules.flagsUnrecordedChanges && world.changedUnrecorded(end);
  // Before the judge, so that a judge which is down or over budget does not keep a world alive.
  await world.tearDown();
  const lines = linesOf(task, trial, end, transcript);

  const criteria = task.sheet.told.map(filled);
  let verdicts: Verdict[] = idle ? criteria.map(() => ({ met: false, reasoning: "Nothing was said." })) : [];
  if (!idle && criteria.length > 0 && ending.reward === undefined) {
    try {
      verdicts = await episode.judge(toldRequest(criteria, transcript, start, end), criteria);
    } catch (error) {
      ending = endingOf(error);
    }
  }
  lines.push(
    ...verdicts.map(({ met, reasoning }, index): Line => {
      return {
        name: `told: ${task.sheet.told[index]}`,
        passed: met,
        evidence: reasoning,
        label: "fact_not_told",
      };
    }),
  );

  const { termination, reason, reward = lines.every(({ passed }) => passed) ? 1 : 0 } = ending;
  const checks = lines.map(({ name, passed, evidence }) => ({ name, passed, evidence }));
  const handOver = desk.settings.hand_over;
  const succeeded = transcript.flatMap((turn) => (turn.from === "tool" && !turn.error ? turn.name : []));
  const labels = reward === null ? [] : labelsOf(lines);
  const outcome = {
    reward,
    termination,
    reason,
    transcript,
    checks,
    labels,
    unchecked: uncheckedBy(task.sheet, world.values, start, end),
    ...(handOver.length > 0 && { handedOver: succeeded.some((name) => handOver.includes(name)) }),
    breakdown: null,
  };
  return bypassed ? withGuardsUnchecked(outcome, "the world changed with no recorded write") : outcome;
}
