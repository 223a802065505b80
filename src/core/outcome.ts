import type { ToolSchema } from "./chat.js";
import type { Turn } from "./transcript.js";

export type Termination =
  | "user_stop"
  | "agent_stop"
  | "max_steps"
  | "too_many_errors"
  | "protocol_fault"
  | "context_overflow"
  | "task_timeout"
  | "simulator_fault"
  | "judge_fault"
  | "left_unscored";

/** What was observed of a failed episode. None of these is a cause. */
export type LabelKind =
  | "missing_write"
  | "extra_write"
  | "wrong_write"
  | "fact_not_told"
  | "failed_check"
  | "out_of_steps"
  | "protocol_fault"
  | "ended_by_customer"
  | "simulator_fault"
  | "judge_fault";

export interface Label {
  kind: LabelKind;
  /** For a write, its difference from the reference. */
  detail: string;
}

/** One line of the reward's breakdown. */
export interface Check {
  name: string;
  passed: boolean;
  evidence: string;
}

/** What the Target is shown beside a candidate. */
export interface Briefing {
  policy: string;
  tools: ToolSchema[];
}

export interface Outcome {
  /** Null is unscored. */
  reward: number | null;
  termination: Termination;
  /** Why it ended, when it did not end normally. */
  reason: string | null;
  transcript: Turn[];
  checks: Check[];
  /** What only the benchmark can see. Pawl adds the labels that follow from the termination. */
  labels: Label[];
  /** What this task's reward did not look at, in words that are the same for like tasks. */
  unchecked: string[];
  /** The Target handed the customer to a person. Default: it called `transfer_to_human_agents`. */
  handedOver?: boolean;
  /** The engine's own record of the reward, such as τ²'s `RewardInfo`. */
  breakdown: unknown;
  /** Pawl adds this to the baseline's first train episodes, for the optimiser. */
  briefing?: Briefing;
}

/** A full reward, within τ²'s tolerance. An unscored episode has not passed. */
export function passed(reward: number | null): boolean {
  return reward !== null && reward >= 1 - 1e-6;
}

/** Mean rewards by candidate, then by task. Candidates are in the order proposed, the baseline first. */
export type Means = ReadonlyMap<string, ReadonlyMap<string, number>>;
