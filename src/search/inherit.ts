import { isDeepStrictEqual } from "node:util";
import { sql } from "kysely";
import { InputError } from "../core/errors.js";
import type { Experiment } from "../core/experiment.js";
import { BASELINE } from "../core/optimiser.js";
import { findCandidate } from "../store/candidates.js";
import { getRun, type NewRun, type RunSpec } from "../store/runs.js";
import type { Store, Tables } from "../store/tables.js";
import { BASELINE_EVALUATION } from "./stages.js";

/** What a train episode's reward depends on, by the name that a user knows it by. */
function measured(
  { provenance, splits }: RunSpec,
  { benchmark, agent, models }: Experiment,
): Record<string, unknown> {
  const model = (role: keyof typeof models): unknown => [models[role]?.model, models[role]?.params];
  return {
    "the benchmark, its engine or its data": provenance,
    "the train tasks": splits.train,
    "the dev tasks": splits.dev,
    "benchmark.seed": benchmark.seed,
    "benchmark.trials": benchmark.trials,
    "benchmark.task_timeout": benchmark.taskTimeoutSeconds,
    "agent.max_steps": agent.maxSteps,
    "agent.max_turns": agent.maxTurns,
    "agent.tool_protocol": agent.toolProtocol,
    "the Target's model or parameters": model("target"),
    "the simulator's model or parameters": model("simulator"),
    "the judge's model or parameters": model("judge"),
  };
}

/** Refuses to search on from a run whose train scores mean something else. */
export async function checkInheritance(store: Store, run: NewRun, fromId: string): Promise<void> {
  const from = await getRun(store, fromId);
  if (from.job.kind === "eval") {
    throw new InputError(
      `${fromId} is an eval, so it has no search to go on from.\nGive --from the id of a \`pawl run\`.`,
    );
  }
  const before = measured(from, from.experiment);
  const now = measured(run.spec, run.experiment);
  const differences = Object.keys(now).filter((name) => !isDeepStrictEqual(now[name], before[name]));
  if ((await findCandidate(store, fromId, BASELINE))?.instruction !== run.baseline)
    differences.push("the baseline");
  if (differences.length === 0) return;
  throw new InputError(
    `The train scores of ${fromId} do not carry over, because these differ: ${differences.join("; ")}.\n` +
      "Make them the same, or leave out --from and set agent.instruction_file to that run's winner.",
  );
}

const EPISODE =
  "id position phase candidate task trial split state left_unscored reopened started_at finished_at reward termination summary journal_digest transcript_digest";
const COPIED: [table: keyof Tables, episode: string, columns: string][] = [
  ["transcripts", "episode", "episode outcome"],
  ["journals", "id", "id claim restart restarted_itself"],
  ["steps", "journal", "journal restart number kind request_digest reply ms"],
  ["sends", "journal", "journal restart step number request reason worker sent_at failure settled stated"],
];

/**
 * Copies an earlier run's candidates and its finished episodes from before the freeze. Call it in a transaction.
 * An unscored episode comes along only as part of a train score: any other may be of the outage that ended that run.
 */
export async function inherit(store: Store, runId: string, from: string): Promise<void> {
  const list = (columns: string) => sql.join(columns.split(" ").map((column) => sql.ref(column)));
  await sql`insert into candidates (run_id, id, position, round, instruction)
    select ${runId}, id, position, 0, instruction from candidates where run_id = ${from} and id <> ${BASELINE}`.execute(
    store,
  );
  await sql`insert into episodes (run_id, evaluation, accepted, origin, ${list(EPISODE)})
    select ${runId}, ${BASELINE_EVALUATION}, 1, coalesce(origin, run_id), ${list(EPISODE)} from episodes
    where run_id = ${from} and state = 'done' and phase <> 'sealed' and (reward is not null or (phase = 'search'
      and candidate in (select id from candidates where run_id = ${from} and train_score is not null)))`.execute(
    store,
  );
  for (const [table, episode, columns] of COPIED) {
    await sql`insert into ${sql.table(table)} (run_id, ${list(columns)})
      select ${runId}, ${list(columns)} from ${sql.table(table)}
      where run_id = ${from} and ${sql.ref(episode)} in (select id from episodes where run_id = ${runId})`.execute(
      store,
    );
  }
}
