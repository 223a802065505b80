import type { Finals } from "../../../core/optimiser.js";
import type { Means } from "../../../core/outcome.js";

export interface ScoreTable {
  /** The train tasks. */
  tasks: readonly string[];
  /** The candidates so far, with the train tasks that it has finished. */
  means: Means;
  seed: number;
}

/** Each of these candidates is to have run each of these tasks. What has run already is not run again. */
export interface Stage {
  candidates: string[];
  tasks: string[];
}

export interface SelectionSize {
  rounds: number;
  candidatesPerRound: number;
  trainTasks: number;
  devTasks: number;
  trials: number;
}

/** How a search spends its episodes and picks its winner. Pure and deterministic. */
export interface Selection {
  /** `stage` needs only the entrants, and this many of the best and of the latest earlier candidates. */
  looksBack: { best: number; latest: number };
  /** The round's stage number `index`, from 0; null when the round is over. */
  stage(
    table: ScoreTable,
    round: { number: number; entrants: readonly string[] },
    index: number,
  ): Stage | null;
  finals(table: ScoreTable, size: SelectionSize): Finals | null;
  /** `finals` is empty when none were finished. With no full score at all, the baseline wins. */
  winner(table: ScoreTable, finals: Means): string;
  mostEpisodes(size: SelectionSize): { perRound: number; finals: number };
}
