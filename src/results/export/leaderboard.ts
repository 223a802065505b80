// A submission to τ²-bench's leaderboard: src/tau2/scripts/leaderboard/submission.py in v1.0.1.

import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { isDeepStrictEqual } from "node:util";
import { tau2SourceOf } from "../../benchmarks/tau2/domain-text.js";
import type { Tau2Source } from "../../benchmarks/tau2/kind.js";
import { leaderboardFigures } from "../../benchmarks/tau2/leaderboard-figures.js";
import { surveyTau2 } from "../../benchmarks/tau2/survey.js";
import { InputError } from "../../core/errors.js";
import { count } from "../../core/figures.js";
import { BASELINE } from "../../core/optimiser.js";
import { listCandidates } from "../../store/candidates.js";
import { getRun, listRuns, type Run } from "../../store/runs.js";
import type { Store } from "../../store/tables.js";
import { buildResult, type Evaluation } from "../result.js";
import { tau2Results } from "./tau2.js";
import { writeWhole } from "./write.js";

const PREFERRED_TRIALS = 4;

type Log = (line: string) => void;

/** One domain's eval. */
interface Entry {
  run: Run;
  source: Tau2Source;
  evaluation: Evaluation;
  scripted: boolean;
}

async function readEntry(store: Store, id: string, log: Log): Promise<Entry> {
  const run = await getRun(store, id);
  const source = tau2SourceOf(run);
  const { evaluation, scripted, status } = await buildResult(store, id);
  if (run.winner === null || evaluation === null) {
    throw new InputError(
      `The run ${id} has not finished: it is ${status}.\n\`pawl status ${id}\` shows how far it got.`,
    );
  }
  const base = (await surveyTau2({ ...source, taskSplit: "base" }, { purpose: "replay", log })).pool.map(
    (task) => task.id,
  );
  if (evaluation && isDeepStrictEqual(Object.keys(evaluation.tasks).sort(), base.sort()))
    return { run, source, evaluation, scripted };
  const from =
    run.job.kind === "eval" && run.from ? [run.from.run, run.from.candidate ?? []].flat().join(":") : id;
  const { file } = run.experiment;
  const pooled = isDeepStrictEqual(Object.values(run.splits).flat().sort(), base.sort());
  const keys = [
    "task_split base",
    "limit null",
    "split null",
    "split_counts.train 0",
    "split_counts.dev 0",
    `split_counts.test ${base.length}`,
  ];
  const flags = [`trials ${PREFERRED_TRIALS}`, ...(pooled ? [] : keys)]
    .map((key) => `--benchmark.${key}`)
    .join(" ");
  throw new InputError(
    `The leaderboard wants all ${base.length} tasks of ${source.domain}'s base split, and ${id} did not score just those. Run this first:\n` +
      `  pawl eval --config ${/\s/.test(file) ? `"${file}"` : file} --from ${from} --split all ${flags} --run-id ${id}-base\n` +
      `Then: pawl export ${id}-base --format leaderboard`,
  );
}

/** The tasks of each search in this store that found the instruction, whether it came by `--from` or by a file. */
async function tunedOn(store: Store, { run, evaluation }: Entry): Promise<string[]> {
  const sentences: string[] = [];
  for (const search of (await listRuns(store)).filter(({ job }) => job.kind === "run")) {
    const found = (await listCandidates(store, search.id)).some(
      ({ id, parts }) => id !== BASELINE && parts.instruction.trim() === evaluation.instruction.trim(),
    );
    const tasks = [...search.splits.train, ...search.splits.dev];
    const scored =
      search.provenance.benchmark === run.provenance.benchmark
        ? tasks.filter((task) => Object.hasOwn(evaluation.tasks, task))
        : [];
    if (found)
      sentences.push(
        `The instruction was tuned on ${count(tasks.length, "task")} of ${search.provenance.benchmark}, of which ${scored.length} are scored here: ${tasks.join(", ")}.`,
      );
  }
  return sentences.length > 0
    ? [...new Set(sentences)]
    : ["Pawl has no record that the instruction was tuned on any task."];
}

/** What the leaderboard's maintainers must be told, and the submitter too. */
function warningsOn({ run: { provenance }, evaluation, scripted }: Entry): string[] {
  const { engine, modifiedData } = provenance;
  return [
    scripted && "The models were scripted, so the scores say nothing of any real model.",
    !engine.reference && `The engine was ${engine.name} ${engine.version}, not the reference engine.`,
    modifiedData.length > 0 && `These data files are not the published ones: ${modifiedData.join(", ")}.`,
    evaluation.unscored > 0 &&
      `${count(evaluation.unscored, "episode")} had no score. Each counts as a failure.`,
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
    "A submission has one eval for each domain, all with the same Target, simulator and parameters.\n`pawl list` shows each run's domain. Export the others to a folder of their own.",
  );
}

function ownFigures({ source, evaluation: { pass_hat_k, cost, task_count, trials } }: Entry) {
  const passes = Object.entries(pass_hat_k)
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
  store: Store,
  [id, ...more]: readonly [string, ...string[]],
  folder: string,
  log: Log,
): Promise<void> {
  const first = await readEntry(store, id, log);
  const entries = [first];
  for (const other of more) entries.push(await readEntry(store, other, log));
  checkAlike(first, entries);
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
    results[source.domain] =
      (run.provenance.engine.reference && (await leaderboardFigures(source, file))) || ownFigures(entry);
    details.push(`${source.domain}: ${[...(await tunedOn(store, entry)), ...warningsOn(entry)].join(" ")}`);
    for (const warning of warningsOn(entry)) log(`Warning, ${source.domain}: ${warning}`);
  }
  const {
    experiment: { models },
    provenance,
    pawlVersion,
    finishedAt,
    createdAt,
  } = first.run;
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
        `Run by Pawl ${pawlVersion}, with τ²-bench's loop, tools and reward, and an agent and system prompt that are not τ²-bench's own. ` +
        `Each trajectory file has the instruction under pawl.instruction. ${details.join(" ")}`,
      verification: { modified_prompts: true, omitted_questions: false, details: details.join(" ") },
    },
  };
  await writeWhole(join(folder, "submission.json"), (out) =>
    pipeline([`${JSON.stringify(submission, null, 2)}\n`], out),
  );
}
