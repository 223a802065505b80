import type { Member } from "./parents.js";

/** One parent, one minibatch and at most one rewrite. It stands in `result.json` as it is. */
export interface Mutation {
  round: number;
  parent: string;
  part: string;
  /** Null if there was no new rewrite. */
  child: string | null;
  /** The parent's and the child's episodes on the minibatch. */
  episodes: { parent: string[]; child: string[] };
  /** Their means on the tasks that both were scored on. Null without a child, or with no such task. */
  minibatch: { parent: number; child: number } | null;
  outcome: "accepted" | "no_better" | "no_failure" | "repeat" | "unreadable";
}

export interface GepaState {
  pool: Member[];
  mutations: Mutation[];
  /** How many train tasks the minibatches have taken so far. */
  drawn: number;
}
