import type { Scene } from "./benchmark.js";
import type { Answer, ChatRequest } from "./chat.js";
import type { Agent, Experiment } from "./experiment.js";
import type { Parts } from "./optimiser.js";
import type { Options } from "./options.js";
import type { Message } from "./transcript.js";

/** One episode, as a Target is handed it. */
export interface TargetEpisode {
  experiment: Experiment;
  taskId: string;
  /** The candidate. Its tool descriptions are already in each scene's tools. */
  parts: Parts;
  baseline: Parts;
  /** One call of `agent.llm`, through the journal. Make them one at a time. */
  ask(request: ChatRequest): Promise<Answer>;
}

/** A Target in one attempt at one episode. */
export interface Player {
  /** The agent's next message. Throws `EpisodeEnded` for a fault of the agent's that scores 0. */
  reply(scene: Scene): Promise<Message>;
}

/** A Target's part of a result's provenance, under the result's own names. */
export interface TargetProvenance {
  tool_protocol: "text" | "native";
  max_turns: number;
  /** The rest of its settings that bear on a score, if it has any. */
  agent?: Record<string, unknown>;
}

/** A kind of agent. Given the same journal, its player gives the same messages and reaches nothing outside. */
export interface Target<Settings = object> {
  /** Its own keys in the `agent` block. It adds their settings to `Agent`. */
  options: Options<Settings>;
  provenance(agent: Agent & Settings): TargetProvenance;
  begin(agent: Agent & Settings, episode: TargetEpisode): Promise<Player>;
}
