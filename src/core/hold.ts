export type HoldCause =
  | "paused"
  | "budget"
  | "endpoint_refused"
  | "endpoint_down"
  | "agent_down"
  | "agent_failed"
  | "candidate_unused"
  | "data_changed"
  | "engine_failed"
  | "journal_mismatch"
  | "unknown_write"
  | "unknown_tool"
  | "too_many_unscored"
  | "no_candidates";

/** Why a run or one episode waits, and what a person can do about it. */
export interface Hold {
  cause: HoldCause;
  /** `episode` lets the other episodes go on; `run` stops the queue. */
  scope: "run" | "episode";
  message: string;
  /** The repair and the command that goes on. `<run>` and `<episode>` are replaced with the ids. */
  wayOut: string;
}

export class HoldError extends Error {
  override readonly name = "HoldError";

  constructor(readonly hold: Hold) {
    super(hold.message);
  }
}
