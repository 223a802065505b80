import { sql } from "kysely";
import { type Answer, billOf, type Estimate } from "../core/chat.js";
import { ROLES, type Role } from "../core/experiment.js";
import { type EpisodeSummary, IDLE, PAID_EPISODES } from "./episodes.js";
import { prepared } from "./prepared.js";
import type { Run } from "./runs.js";
import type { Store, UsageTable } from "./tables.js";
import { inTransaction } from "./transactions.js";

type Counts = Partial<Omit<UsageTable, "run_id" | "role">>;

const addCounts = prepared((store, { runId, role, ...counts }: Counts & { runId: string; role: Role }) => {
  const sums = Object.entries(counts).map(([column, amount]) => [
    column,
    sql`${sql.ref(column)} + ${amount}`,
  ]);
  return store
    .updateTable("usage")
    .set(Object.fromEntries(sums))
    .where("run_id", "=", runId)
    .where("role", "=", role);
});

export async function addUsage(store: Store, runId: string, role: Role, counts: Counts): Promise<void> {
  await addCounts(store, { runId, role, ...counts });
}

export function reservation(estimate: Estimate): Counts {
  return { unanswered: 1, reserved_tokens: estimate.tokens, reserved_usd: estimate.usd };
}

/** Reserves a call, unless `refusal` objects to what is charged so far. No other reservation comes between. */
export function reserveUnless<T>(
  store: Store,
  runId: string,
  role: Role,
  estimate: Estimate,
  refusal: (soFar: Estimate) => T | null,
): Promise<T | null> {
  return inTransaction(store, async (locked) => {
    // PostgreSQL's transactions run side by side. A write to one row of the run makes these take turns.
    await addUsage(locked, runId, "target", { calls: 0 });
    const refused = refusal(charged(await listUsage(locked, runId)));
    if (refused === null) await addUsage(locked, runId, role, reservation(estimate));
    return refused;
  });
}

export function refund(estimate: Estimate): Counts {
  return { unanswered: -1, reserved_tokens: -estimate.tokens, reserved_usd: -estimate.usd };
}

/** Puts an answer in place of its reservation. What the answer leaves unknown stays reserved. */
export function settlement(estimate: Estimate, answer: Answer): Counts {
  const billed = billOf(answer);
  if (!billed) return { ...refund(estimate), calls: 1 };
  const { tokens, costUsd } = billed;
  return {
    calls: 1,
    unanswered: -1,
    prompt_tokens: tokens?.prompt ?? 0,
    completion_tokens: tokens?.completion ?? 0,
    cached_tokens: tokens?.cached ?? 0,
    cache_write_tokens: tokens?.cacheWrite ?? 0,
    cache_saved_usd: billed.cacheSavedUsd ?? 0,
    cost_usd: costUsd ?? 0,
    calls_without_tokens: tokens ? 0 : 1,
    calls_without_cost: costUsd === null ? 1 : 0,
    calls_scripted: answer.kind === "reply" && answer.scripted ? 1 : 0,
    reserved_tokens: tokens ? -estimate.tokens : 0,
    reserved_usd: costUsd === null ? 0 : -estimate.usd,
  };
}

export function listUsage(store: Store, runId: string): Promise<UsageTable[]> {
  return store.selectFrom("usage").selectAll().where("run_id", "=", runId).orderBy("role").execute();
}

/** The roles with a reply in this run, or in the one whose episodes it took over. */
export async function listReplied(store: Store, { id, job, from }: Run): Promise<Role[]> {
  const inherited = job.kind === "run" && from !== null;
  return (await listUsage(store, id))
    .filter(({ role, calls }) => calls > 0 || (inherited && role !== "optimiser"))
    .map(({ role }) => role);
}

function sum(usage: readonly UsageTable[], of: (row: UsageTable) => number): number {
  return usage.reduce((total, row) => total + of(row), 0);
}

/** What counts against the budget: the known spend and every reservation. */
export function charged(usage: readonly UsageTable[]): Estimate {
  return {
    tokens: sum(usage, (row) => row.prompt_tokens + row.completion_tokens + row.reserved_tokens),
    usd: sum(usage, (row) => row.cost_usd + row.reserved_usd),
  };
}

/** What the answered calls came to; null where any of them left it unknown. */
export function spent(usage: readonly UsageTable[]): { tokens: number | null; usd: number | null } {
  const known = (unknown: keyof Counts): boolean => usage.every((row) => row[unknown] === 0);
  return {
    tokens: known("calls_without_tokens")
      ? sum(usage, (row) => row.prompt_tokens + row.completion_tokens)
      : null,
    usd: known("calls_without_cost") ? sum(usage, (row) => row.cost_usd) : null,
  };
}

/** The roles that replied in this run, or in one that it inherited episodes from. */
function listRepliers(store: Store, runId: string) {
  const origins = store.selectFrom("episodes").select("origin").where("run_id", "=", runId);
  return store
    .selectFrom("usage")
    .select(["role", "calls_scripted"])
    .where("calls", ">", 0)
    .where((where) => where("run_id", "=", runId).or("run_id", "in", origins))
    .execute();
}

/** Whether any reply came from a script, in this run or in one that it inherited or forked episodes from. */
export async function hasScriptedCalls(
  store: Store,
  { id, fork }: { id: string; fork?: { scripted: boolean } },
): Promise<boolean> {
  return fork?.scripted || (await listRepliers(store, id)).some((row) => row.calls_scripted > 0);
}

/** The scripted roles, if a real model played another. */
export async function partlyScripted(store: Store, { id, fork }: Run): Promise<Role[] | null> {
  if (fork?.scripted && !fork.onlyScripted) return null;
  const rows = await listRepliers(store, id);
  const own = rows.filter((row) => row.calls_scripted > 0).map(({ role }) => role);
  const roles = ROLES.filter((role) => own.includes(role) || fork?.onlyScripted?.includes(role));
  const hasReal = fork?.onlyScripted || rows.some(({ role }) => role !== "embedder" && !roles.includes(role));
  return roles.length > 0 && hasReal ? roles : null;
}

export async function isJudged(store: Store, { id, fork }: Run): Promise<boolean> {
  return (
    fork?.judged || (await listUsage(store, id)).some(({ role, calls }) => role === "judge" && calls > 0)
  );
}

/** How many of a run's finished episodes each run paid for. `origin` is null for the run itself. */
export async function countByPayer(
  store: Store,
  runId: string,
): Promise<{ origin: string | null; episodes: number }[]> {
  const rows = await store
    .selectFrom("episodes")
    .select(["origin", PAID_EPISODES.as("episodes")])
    .where((where) => where.and({ run_id: runId, state: "done" }))
    .where("candidate", "<>", IDLE)
    .groupBy("origin")
    .execute();
  return rows.map(({ origin, episodes }) => ({ origin, episodes: Number(episodes) }));
}

/** The summaries of the newest finished episodes that a run paid for itself. */
export async function listPaidSummaries(
  store: Store,
  runId: string,
  most: number,
): Promise<EpisodeSummary[]> {
  const rows = await store
    .selectFrom("episodes")
    .select("summary")
    .where((where) => where.and({ run_id: runId, state: "done" }))
    .where("origin", "is", null)
    .where("reward", "is not", null)
    .where("candidate", "<>", IDLE)
    .orderBy("finished_at", "desc")
    .limit(most)
    .execute();
  return rows.flatMap(({ summary }) => (summary ? JSON.parse(summary) : []));
}

/** The calls that were sent and never answered. 0.1.0 could leave a role's count below zero. */
export function unanswered(usage: readonly UsageTable[]): number {
  return sum(usage, (row) => Math.max(0, row.unanswered));
}
