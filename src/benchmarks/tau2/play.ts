import type { Episode } from "../../core/benchmark.js";
import type { ChatMessage, ToolCall, ToolSchema } from "../../core/chat.js";
import { EpisodeEnded } from "../../core/endings.js";
import type { Outcome } from "../../core/outcome.js";
import type { Message, Turn } from "../../core/transcript.js";
import type { Seat } from "./pool.js";
import type { Ending, Loaded, Progress, Question } from "./protocol.js";

/** The parts of an episode that a τ² conversation uses. */
export interface Players extends Pick<Episode, "target" | "judge" | "sandbox" | "spend"> {
  simulate(...request: Parameters<Episode["simulate"]>): Promise<{ text: string; calls: ToolCall[] }>;
}

export interface Opening {
  task: string;
  trial: number;
  seed: number;
  maxSteps: number;
}

/** Answers the bridge's questions until it has an outcome. */
export async function play(seat: Seat, domain: Loaded, opening: Opening, players: Players): Promise<Outcome> {
  const transcript: Turn[] = [];
  const unanswered: ToolCall[] = [];
  let simulatorMessages: ChatMessage[] = [];
  let simulatorTools: ToolSchema[] | undefined;

  function say(message: Message): Message {
    transcript.push(message);
    unanswered.push(...message.calls);
    return message;
  }

  async function record({ turns, ms }: Progress): Promise<void> {
    for (const turn of turns) {
      if (turn.from !== "tool") {
        say(turn);
        continue;
      }
      transcript.push(turn);
      await players.sandbox({ name: turn.name, arguments: unanswered.shift()?.arguments ?? "" }, turn.result);
    }
    players.spend(ms);
  }

  async function answer(question: Question): Promise<object> {
    switch (question.kind) {
      case "target": {
        const { policy, tools } = domain;
        return say(await players.target({ policy, tools, transcript: [...transcript], seed: question.seed }));
      }
      case "simulator": {
        simulatorMessages = [...simulatorMessages, ...question.newMessages];
        simulatorTools ??= question.tools;
        const tools = simulatorTools && { tools: simulatorTools };
        const { text, calls } = await players.simulate({
          messages: simulatorMessages,
          ...tools,
          seed: question.seed,
        });
        return say({ from: "customer", text: text || null, calls });
      }
      case "judge":
        return { verdicts: await players.judge({ messages: question.messages }, question.criteria) };
    }
  }

  let progress = await seat.request("start", opening);
  let ended: EpisodeEnded | null = null;
  const endWith = (error: unknown): EpisodeEnded => {
    if (error instanceof EpisodeEnded) return error;
    throw error;
  };
  for (;;) {
    const { next } = progress;
    // Python is told of an ending too, so that it can say which writes were still missing.
    let reply: object = { ended: true };
    try {
      if (!ended) await record(progress);
      if (next.kind !== "outcome") reply = await answer(next);
    } catch (error) {
      ended = endWith(error);
    }
    if (next.kind === "outcome") return outcome(next, transcript, ended, opening.maxSteps);
    const runsTargetTools = next.kind === "target" && !ended && unanswered.length > 0;
    try {
      progress = await seat.request("answer", { reply }, runsTargetTools);
    } catch (error) {
      const { reward, termination, message: reason } = endWith(error);
      return {
        reward,
        termination,
        reason,
        transcript,
        checks: [],
        labels: [],
        unchecked: [],
        breakdown: null,
      };
    }
  }
}

function outcome(ending: Ending, transcript: Turn[], ended: EpisodeEnded | null, maxSteps: number): Outcome {
  const { termination, reward, checks, labels, unchecked, breakdown } = ending;
  if (termination === "protocol_fault" || termination === "simulator_fault") {
    ended ??= new EpisodeEnded(termination, ending.reason ?? "");
  }
  if (ended) {
    const how = { reward: ended.reward, termination: ended.termination, reason: ended.message };
    // A conversation that the simulator broke off says nothing about the Target's writes.
    return {
      ...how,
      transcript,
      checks: [],
      labels: ended.reward === null ? [] : labels,
      unchecked,
      breakdown: null,
    };
  }
  if (termination === null) throw new Error("The bridge ended a conversation without saying how.");
  const reasons: Partial<Record<typeof termination, string>> = {
    max_steps: `The conversation reached the ${maxSteps} steps of agent.max_steps.`,
    too_many_errors: "The conversation reached τ²'s limit of failed tool calls.",
  };
  return {
    reward,
    termination,
    reason: reasons[termination] ?? null,
    transcript,
    checks,
    labels,
    unchecked,
    breakdown,
  };
}

/** An agent that calls no tool and says only that it cannot help, a customer who then leaves, and a judge who disagrees. */
export const IDLE_PLAYERS: Players = {
  target: async () => ({ from: "agent", text: "Sorry, I cannot help with that.", calls: [] }),
  simulate: async ({ messages }) => ({
    text: messages.some((message) => message.role === "assistant") ? "###STOP###" : "Hello, I need help.",
    calls: [],
  }),
  judge: async (_, criteria) => criteria.map(() => ({ met: false, reasoning: "The agent did nothing." })),
  sandbox: async () => {},
  spend: () => {},
};
