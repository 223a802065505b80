// Keeps the baseline, and grows a short list of tested rules after it. The list of small edits is from ACE (Zhang
// et al., 2025, arXiv 2510.04618); the limit on edits and the memory of rejected ones are from SkillOpt.
import { BASELINE, type Optimiser } from "../../../core/optimiser.js";
import { BRIEFING_TOKENS } from "../briefing.js";
import { GENERALITY } from "./assess.js";
import { requestLimit, roundLimit, searchLimit } from "./limits.js";
import { options } from "./options.js";
import { fitNoise } from "./pass-rates.js";
import { playbookReport } from "./report.js";
import { playRound } from "./round.js";
import type { PlaybookState } from "./state.js";

export const playbook: Optimiser<PlaybookState> = {
  options,
  defaults: { candidatesPerRound: 3, feedback: "checks" },

  plan(size) {
    const { candidatesPerRound, maxEvidenceChars } = size.algorithm;
    const episodes = searchLimit(size) - size.train.length * size.trials;
    return {
      round: { episodes: roundLimit(size), requests: 2 * candidatesPerRound },
      allRounds: { episodes, requestsAnEpisode: Math.min(0.2, requestLimit(size) / Math.max(1, episodes)) },
      finals: 0,
      requestTokens: { prompt: maxEvidenceChars / 4 + BRIEFING_TOKENS, completion: 600 },
    };
  },

  start: () => ({
    base: BASELINE,
    leaders: [],
    edits: [],
    episodes: [],
    pairs: [],
    attempts: [],
    needed: [],
    recalled: false,
    noise: fitNoise([]),
    generality: GENERALITY.usual,
    chosen: [],
    inherited: 0,
    requests: 0,
    stopped: null,
  }),

  async stop(search, { stopped, leaders, base }) {
    if ((await search.episodesLeft()) < 1) return "max_metric_calls";
    // What ended an earlier run need not end one that goes on from it.
    if (search.round === 1) return null;
    const { patience } = search.algorithm;
    const recent = [base, ...leaders.map(({ candidate }) => candidate)].slice(-1 - (patience ?? 0));
    const isStuck = patience !== null && search.round > patience && new Set(recent).size === 1;
    return stopped ?? (isStuck ? "patience" : null);
  },

  round: playRound,
  winner: (_search, { leaders, base }) => leaders.at(-1)?.candidate ?? base,
  report: playbookReport,
};
