import type { Episode, Verdict } from "../../core/benchmark.js";
import { EpisodeEnded } from "../../core/endings.js";
import type { Experiment } from "../../core/experiment.js";
import type { Outcome, Termination } from "../../core/outcome.js";
import { seedFor } from "../../core/seeded.js";
import type { Turn } from "../../core/transcript.js";
import { converse } from "./conversation.js";
import type { Desk } from "./desk.js";
import type { Reach } from "./services.js";
import { type Line, labelsOf, uncheckedBy, worldLines } from "./sheet.js";
import type { Task } from "./task-schema.js";
import { fillText, textAt } from "./template.js";
import { toldRequest } from "./told.js";
import { ToolDispatcher } from "./tool-dispatcher.js";
import type { Listed } from "./tools.js";
import { World } from "./world.js";

export interface Stage {
  desk: Desk;
  task: Task;
  experiment: Experiment;
  reach: Reach;
  /** As the server listed them when the desk was opened. A replay has none, and needs none. */
  tools: readonly Listed[];
  /** The agent does nothing, and no model is called. */
  idle: boolean;
}

type Ending = Pick<Outcome, "termination" | "reason"> & { reward?: 0 | null };

const CUT_SHORT: Partial<Record<Termination, string>> = {
  max_steps: "The conversation used all of agent.max_steps.",
  too_many_errors: "Too many of the Target's tool calls were refused.",
};

function endingOf(error: unknown): Ending {
  if (!(error instanceof EpisodeEnded)) throw error;
  return { termination: error.termination, reason: error.message, reward: error.reward };
}

/** One trial: a clean world, the conversation, the sheet, and the world's removal. */
export async function playEpisode(episode: Episode, stage: Stage): Promise<Outcome> {
  const { desk, task, experiment, idle } = stage;
  const world = new World(desk.settings, task, episode, stage.reach);
  const tools = await world.journalled({ name: "tools/list", arguments: "{}" }, async () =>
    JSON.stringify(stage.tools),
  );
  const start = await world.setUp();
  const filled = (text: string): string => fillText(text, world.values);

  const dispatcher = new ToolDispatcher(JSON.parse(tools), desk.settings, task.guards, world);
  const transcript: Turn[] = idle ? [] : [{ from: "agent", text: desk.settings.greeting, calls: [] }];
  const { goal, persona } = task.customer;
  let ending: Ending = idle
    ? { termination: "agent_stop", reason: null }
    : await converse(episode, {
        given: { policy: desk.policy, fact: (name) => textAt(world.values, name) },
        customer: { goal: filled(goal), persona: persona && filled(persona) },
        dispatcher,
        transcript,
        maxSteps: experiment.agent.maxSteps,
        seed: seedFor(experiment.benchmark.seed, "trial", episode.trial),
      }).then((termination): Ending => {
        const reason = CUT_SHORT[termination];
        return reason ? { termination, reason, reward: 0 } : { termination, reason: null };
      }, endingOf);

  const end = await world.finalSnapshot();
  // Before the judge, so that a judge which is down or over budget does not keep a world alive.
  await world.tearDown();
  const lines = worldLines(task.sheet, world.values, start, end);
  for (const guard of task.guards) {
    const blocked = dispatcher.blocked.get(guard);
    const evidence = blocked?.join("; ") ?? "no call was blocked";
    lines.push({ name: `guard: ${guard.rule}`, passed: !blocked, evidence, label: "wrong_write" });
  }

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
  return {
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
}
