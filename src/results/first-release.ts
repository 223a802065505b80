// result.json and episode summaries as Pawl 0.1.0 wrote them, so that its runs still verify.
// This describes the past: a field or a caveat that is added needs no line here.
import type { Result } from "./result-types.js";

/** An object's fields in order, each whole (`true`) or by its own shape. `*` is every key. An array has its items' shape. */
interface Shape {
  [field: string]: Shape | true;
}

function fields(names: string): Shape {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, true]));
}

const USAGE = fields("calls prompt_tokens completion_tokens cost_usd");
const ESTIMATE = {
  ...fields("mean_reward interval task_count trials unscored"),
  floor: fields("mean_reward passed_tasks"),
};
const STANDING = fields("official unofficial_because opened_before");

const SCORE = {
  ...ESTIMATE,
  ...fields(`candidate tasks pass_at_1 pass_at_k pass_hat_k plug_in_pass_hat_k tasks_passed_every_time
    tasks_never_passed terminations labels silent_failures hand_overs unchecked`),
  cost: {
    ...fields("total_usd per_episode_usd per_success_usd per_reliable_task_usd people with_people_usd"),
    by_role: { "*": USAGE },
  },
  failures: fields("episode task reward termination reason labels silent"),
};

export const FIRST_PROVENANCE: Shape = {
  ...fields("pawl_version benchmark engine data modified_data"),
  models: { "*": fields("name model provider params") },
  ...fields("native_judge judge_is_native tool_protocol max_steps max_turns task_timeout seed from"),
};

export const FIRST_RESULT: Shape = {
  ...fields("format run_id kind status scripted splits selected cost_usd caveats endpoints decisions"),
  provenance: FIRST_PROVENANCE,
  candidates: fields("id round instruction train_score train_episodes train_unscored quotes"),
  search: {
    ...fields("selection rounds stop_reason"),
    dropped: fields("round slot reason"),
    train: { baseline: ESTIMATE, selected: ESTIMATE },
    finals: { split: true, scores: { "*": ESTIMATE } },
  },
  test: {
    ...STANDING,
    ...fields("sentence baseline_won"),
    comparison: fields("verdict doubt gain interval fixed broken sentence detectable_gain"),
    selected: SCORE,
    baseline: SCORE,
  },
  evaluation: { ...SCORE, ...STANDING, ...fields("split instruction quotes chosen_on") },
  episodes: fields("done inherited unscored unreadable_verdicts"),
  usage: Object.fromEntries(
    ["target", "optimiser", "simulator", "judge"].map((role) => [role, { ...USAGE, cached_tokens: true }]),
  ),
  times: fields("created_at frozen_at finished_at"),
  incidents: fields("unanswered_calls retries restarts crashes holds"),
};

export const FIRST_SUMMARY: Shape = {
  ...fields("labels silent handedOver unchecked unreadableVerdicts"),
  usage: { "*": fields("calls promptTokens completionTokens costUsd") },
};

/** A value without the fields that were added since. */
export function withOnly(shape: Shape | true | undefined, value: unknown): unknown {
  if (typeof shape !== "object" || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withOnly(shape, item));
  const own = new Map(Object.entries(value));
  const kept = shape["*"] ? [...own.keys()] : Object.keys(shape).filter((field) => own.has(field));
  return Object.fromEntries(
    kept.map((field) => [field, withOnly(shape["*"] ?? shape[field], own.get(field))]),
  );
}

/** Words that have changed in a sentence of result.json. Whoever rewords one of 0.1.0's adds it here. */
const REWORDED: [today: string, first: string][] = [
  ["so this score is likely too high.", "so this score flatters it."],
  ["It is not a price for production.", "It is no quote for production."],
  ["is likely too high, because it was picked for being high.", "is too high by construction."],
];

const FIRST_CAVEATS = [
  /^The (models were scripted|test is an experiment|judge (is|gave)|dev split was not|search used \d|best of many)/,
  /^The (winning )?instruction (was chosen on|quotes train tasks)/,
  /^(This is not (an official|the first look)|Not official:|Not checked by the reward|Unscored:|A test of)/,
  /^(Doing nothing passes|Passing \d+ of|Cost per reliable task|Labels say)/,
];

function inFirstWords(sentence: string): string {
  return REWORDED.reduce((text, [today, first]) => text.replace(today, first), sentence);
}

/**
 * Today's result in 0.1.0's fields, and the same with 0.1.0's words and mistakes.
 * `storedUnanswered` is the store's own count, from which 0.1.0 took each context overflow twice.
 */
export function asFirstRelease(
  result: Result,
  storedUnanswered: number,
): { corrected: unknown; written: unknown } {
  const caveats = result.caveats.filter((caveat) => FIRST_CAVEATS.some((start) => start.test(caveat)));
  const incidents = { ...result.incidents, unanswered_calls: storedUnanswered };
  return {
    corrected: withOnly(FIRST_RESULT, { ...result, caveats }),
    written: withOnly(FIRST_RESULT, { ...result, caveats: caveats.map(inFirstWords), incidents }),
  };
}
