// A submission to τ²-bench's leaderboard: src/tau2/scripts/leaderboard/submission.py in v1.0.1.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { isDeepStrictEqual } from "node:util";
import { changedPrompts } from "../../benchmarks/tau2/departures.js";
import { tau2SourceOf } from "../../benchmarks/tau2/domain-text.js";
import { leaderboardFigures } from "../../benchmarks/tau2/leaderboard-figures.js";
import type { Tau2Source } from "../../benchmarks/tau2/source.js";
import { surveyTau2 } from "../../benchmarks/tau2/survey.js";
import { InputError } from "../../core/errors.js";
import type { Role } from "../../core/experiment.js";
import { count } from "../../core/figures.js";
import type { Seams } from "../../experiment/seams.js";
import { findCandidate } from "../../store/candidates.js";
import { getRun, type Run } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { buildResult, type Evaluation } from "../result.js";
import { scriptedWarning } from "../scripted.js";
import { filled } from "../stats/mean.js";
import { byK, passHatK } from "../stats/pass-rates.js";
import { evalOfBase } from "./eval-of-base.js";
import { tau2Results } from "./tau2.js";
import { tunedOn } from "./tuned-on.js";
import { writeWhole } from "./write.js";

const PREFERRED_TRIALS = 4;

interface Exporting {
  store: Store;
  seams: Seams;
  log(line: string): void;
}

/** One domain's eval. */
interface Entry {
  run: Run;
  source: Tau2Source;
  evaluation: Evaluation;
  scripted: boolean;
  scripted_roles: Role[] | undefined;
  hasOwnPrompts: boolean;
}

async function readEntry({ store, seams, log }: Exporting, id: string): Promise<Entry> {
  const run = await getRun(store, id);
  const source = tau2SourceOf(run);
  const { evaluation, scripted, scripted_roles, status } = await buildResult(store, id);
  if (run.winner === null || evaluation === null) {
    throw new InputError(
      `The run ${id} has not finished: it is ${status}.\n\`pawl status ${id}\` shows how far it got.`,
    );
  }
  const base = (await surveyTau2({ ...source, taskSplit: "base" }, { purpose: "replay", log })).pool.map(
    (task) => task.id,
  );
  const { parts = {} } = (await findCandidate(store, id, run.winner)) ?? {};
  const hasOwnPrompts = changedPrompts(run.experiment, parts).length > 0;
  if (evaluation && isDeepStrictEqual(Object.keys(evaluation.tasks).sort(), base.sort()))
    return { run, source, evaluation, scripted, scripted_roles, hasOwnPrompts };
  throw new InputError(
    `The leaderboard wants all ${base.length} tasks of ${source.domain}'s base split, and ${id} did not score just those. Run this first:\n` +
      `${await evalOfBase(seams, run, base, PREFERRED_TRIALS)}\nThen: pawl export ${id}-base --format leaderboard`,
  );
}

/** What the leaderboard's maintainers must be told, and the submitter too. */
function warningsOn({ run: { provenance }, evaluation, scripted, scripted_roles }: Entry): string[] {
  const { engine, modifiedData } = provenance;
  return [
    scripted && scriptedWarning({ scripted_roles }, "the scores"),
    !engine.reference && `The engine was ${engine.name} ${engine.version}, not the reference engine.`,
    modifiedData.length > 0 && `These data files are not the published ones: ${modifiedData.join(", ")}.`,
    ...(evaluation.differs_from_upstream ?? []),
    evaluation.unscored > 0 &&
      `${count(evaluation.unscored, "episode")} had no score. Each counts as a failure.`,
    evaluation.hooks !== undefined &&
      `The agent had ${count(evaluation.hooks.length, "hook")} on its tool calls, which the trajectory file has under pawl.hooks. The trajectories hold neither the calls that hooks refused nor their notes.`,
    evaluation.trials < PREFERRED_TRIALS &&
      `Each task had ${count(evaluation.trials, "trial")}. The leaderboard prefers ${PREFERRED_TRIALS} or more.`,
  ].filter((warning) => warning !== false);
}

function checkAlike(first: Entry, entries: readonly Entry[]): void {
  const players = ({
    run: {
      experiment: { models },
    },
  }: Entry) => [models.target, models.simulator].map((model) => [model?.name, model?.params]);
  const domains = new Set(entries.map(({ source }) => source.domain));
  if (
    domains.size === entries.length &&
    entries.every((entry) => isDeepStrictEqual(players(entry), players(first)))
  )
    return;
  throw new InputError(
    "A submission has one eval for each domain, all with the same agent, simulator and parameters.\n`pawl list` shows each run's domain. Export the others to a folder of their own.",
  );
}

/** Upstream takes every file in the folder for a part of the submission. */
async function checkNoOthers(folder: string, entries: readonly Entry[]): Promise<void> {
  const names = await readdir(folder).catch(() => []);
  const other = names.find(
    (name) => name.endsWith(".json") && !entries.some(({ source }) => name === `${source.domain}.json`),
  );
  if (!other) return;
  throw new InputError(
    `${join(folder, other)} is not of this submission, and upstream's validation would read it.\nName that domain's eval too, move the file away, or choose another --out.`,
  );
}

function ownFigures({ source, evaluation: { tasks, cost, task_count, trials } }: Entry) {
  // Upstream reads an unscored episode as a failure.
  const rewards = Object.values(tasks).map((own) => filled(own, 0));
  const passes = Object.entries(byK(rewards, passHatK))
    .slice(0, 4)
    .map(([k, rate]) => [`pass_${k}`, 100 * rate]);
  const usd = cost.by_role.target?.cost_usd ?? null;
  return {
    ...Object.fromEntries(passes),
    cost: usd === null ? null : usd / (task_count * trials),
    retrieval_config: source.retrievalConfig,
  };
}

/** Writes `submission.json` and `trajectories/` into `folder`, from one eval for each domain. */
export async function writeSubmission(
  exporting: Exporting,
  [id, ...more]: readonly [string, ...string[]],
  folder: string,
): Promise<void> {
  const { store, log } = exporting;
  const first = await readEntry(exporting, id);
  const entries = [first];
  for (const other of more) entries.push(await readEntry(exporting, other));
  checkAlike(first, entries);
  await checkNoOthers(join(folder, "trajectories"), entries);
  const results: Record<string, unknown> = {};
  const files: Record<string, string> = {};
  const details: string[] = [];
  for (const entry of entries) {
    const { run, source, scripted } = entry;
    const file = join(folder, "trajectories", `${source.domain}.json`);
    await writeWhole(file, (out) =>
      pipeline(tau2Results({ store, runId: run.id, scripted }, run, {}, log), out),
    );
    files[source.domain] = `${source.domain}.json`;
    log(`Working out the figures for ${source.domain}.`);
    results[source.domain] =
      (run.provenance.engine.reference && (await leaderboardFigures(source, file))) || ownFigures(entry);
    details.push(`${source.domain}: ${[...(await tunedOn(store, run)), ...warningsOn(entry)].join(" ")}`);
    for (const warning of warningsOn(entry)) log(`Warning, ${source.domain}: ${warning}`);
  }
  const {
    experiment: { models },
    provenance,
    pawlVersion,
    finishedAt,
    createdAt,
  } = first.run;
  const hasOwnPrompts = entries.some(({ hasOwnPrompts }) => hasOwnPrompts);
  const submission = {
    model_name: models.target?.name,
    model_organization: "",
    submitting_organization: "",
    submission_date: new Date().toISOString().slice(0, 10),
    submission_type: "custom",
    contact_info: { email: null, name: null, github: null },
    results,
    trajectories_available: true,
    trajectory_files: files,
    references: [],
    methodology: {
      evaluation_date: (finishedAt ?? createdAt).slice(0, 10),
      tau2_bench_version: provenance.engine.version,
      user_simulator: models.simulator?.name,
      notes:
        `Run by Pawl ${pawlVersion}, with τ²-bench's loop, tools and reward, and ${hasOwnPrompts ? "an agent or prompts that are not τ²-bench's own" : "its agent's prompt"}. ` +
        `Each trajectory file has the instruction under pawl.instruction. ${details.join(" ")}`,
      verification: { modified_prompts: hasOwnPrompts, omitted_questions: false, details: details.join(" ") },
    },
  };
  await writeWhole(join(folder, "submission.json"), (out) =>
    pipeline([`${JSON.stringify(submission, null, 2)}\n`], out),
  );
}
