import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { completion, respond } from "../../src/cli/demo/endpoint.js";
import { freePort } from "../../src/control/temporal/dev-server.js";
import { measured } from "../../src/results/result.js";
import { listEvents } from "../../src/store/events.js";
import { until } from "../support/pawl.js";
import { NEEDS_POSTGRES, POSTGRES, temporaryDatabase } from "../support/postgres.js";
import { QUIZ_CALLS, quiz } from "../support/quiz.js";
import { copyQuiz, startHost } from "./hosts.js";
import { API_KEY, NAMESPACE, startGuard, startTemporal } from "./servers.js";

const CONCURRENCY = 3;

/** A cluster, and a host that starts runs on it from a project folder that no worker can see. */
async function cluster() {
  const [address, url] = await Promise.all([startTemporal(), temporaryDatabase()]);
  const env = {
    TEMPORAL_ADDRESS: address,
    TEMPORAL_NAMESPACE: NAMESPACE,
    PAWL_DATABASE_URL: url,
    PAWL_HEARTBEAT_TIMEOUT: "4",
  };
  const q = await quiz({ ...env, FLASHRSI_AGENT_API_KEY: "key-of-the-starter" });
  const project = join(q.box.folder, "project");
  const settings = Object.entries({
    "benchmark.module": copyQuiz(project),
    "run.output_dir": join(project, "runs"),
    "run.concurrency": CONCURRENCY,
  }).map(([key, value]) => `--${key}=${value}`);
  return {
    q,
    env,
    project,
    run: (id: string, ...flags: string[]) => q.run(id, ...settings, ...flags),
    hideProject: () => renameSync(project, `${project}-away`),
  };
}

/** An answer of the Target's that costs $0.10. */
function costly() {
  const asked = { body: { model: "m", messages: [] }, text: "", headers: {}, path: "" };
  const usage = { prompt_tokens: 10_000, completion_tokens: 0 };
  return respond(200, { ...completion(asked, { content: "wrong" }), usage });
}

describe.skipIf(!POSTGRES)(`a cluster (${NEEDS_POSTGRES})`, () => {
  test("three workers keep one budget, and one killed and one drained leave the result as it was", async () => {
    const { q, env, project, run, hideProject } = await cluster();
    const guarded = await startGuard(env.TEMPORAL_ADDRESS, q.box.folder);

    const alone = await q.box.pawl(run("alone", "--json"), { ...guarded, PAWL_DATABASE_URL: "" });
    expect(alone).toMatchObject({ status: 0, stderr: expect.stringContaining("the store is SQLite") });
    // The second run has an endpoint of its own, which keeps it waiting until the first is over.
    const later = await quiz();
    const endpoints = ["agent", "benchmark.user_simulator", "algorithm.worker"].map(
      (role) => `--${role}.llm.base_url=${later.url}`,
    );
    await Promise.all([
      q.box.json(run("capped", "--no-worker", "--run.budget.usd", "0.25")),
      q.box.json(run("r1", "--no-worker", ...endpoints)),
    ]);
    hideProject();

    const metrics = `127.0.0.1:${await freePort()}`;
    const hosts = [
      startHost("a", project, { env, flags: ["--metrics", metrics] }),
      startHost("b", project, { env }),
      startHost("c", project, { env: { ...env, ...guarded } }),
    ];
    const allServe = (id: string) => Promise.all(hosts.map((host) => host.logged(id, "serving")));
    const targetCalls = ({ requests }: typeof q) => requests.filter(({ role }) => role === "target").length;

    q.requests.length = 0;
    const capping = allServe("capped");
    q.hook = ({ role }) => capping.then(() => (role === "target" ? costly() : undefined));
    const capped = Promise.all([allServe("r1"), ...hosts.map((host) => host.logged("capped", "held"))]).then(
      async () => (await fetch(`http://${metrics}/metrics`)).text(),
    );
    const stopped: typeof hosts = [];
    later.hook = async ({ authorization }) => {
      await capped;
      const host = hosts.find((each) => each.authorization === authorization);
      if (!host || stopped.includes(host) || stopped.length === 2 || targetCalls(later) < 6) return;
      const signal = stopped.push(host) === 1 ? "SIGKILL" : "SIGTERM";
      host.child.kill(signal);
      await (signal === "SIGKILL" ? host.ended : host.logged(undefined, "draining"));
    };

    expect(await capped).toMatch(/^temporal_\w+\{.*pawl-capped/m);
    // The third call passes the budget, and the other slots may each have one in flight.
    expect(targetCalls(q)).toBeGreaterThanOrEqual(3);
    expect(targetCalls(q)).toBeLessThan(3 + CONCURRENCY);

    await until("two workers to be stopped", () => stopped.length === 2, 60_000);
    const [killed, drained] = stopped;
    const survivor = hosts.find((host) => !stopped.includes(host));
    await survivor?.logged("r1", "completed");
    expect(await drained?.ended).toMatchObject({ status: 0 });
    expect(drained?.log().at(-1)).toMatchObject({ level: "info", run: "r1", message: "drained" });

    expect(existsSync(project)).toBe(false);
    const result = await q.box.json(["resume", "r1"]);
    expect(measured(result)).toEqual(measured(JSON.parse(alone.stdout)));
    expect(JSON.parse(readFileSync(join(project, "runs", "r1", "result.json"), "utf8"))).toEqual(result);
    expect(later.requests.length - QUIZ_CALLS).toBeGreaterThanOrEqual(1);
    expect(later.requests.length - QUIZ_CALLS).toBeLessThanOrEqual(CONCURRENCY);
    const [workers, retries] = await q.box.store((store) =>
      Promise.all([listEvents(store, "r1", ["worker"]), listEvents(store, "r1", ["retry"])]),
    );
    const lost = workers.find(({ host }) => host.split(" ")[0] === killed?.name)?.worker;
    expect(new Set(retries.map(({ cause }) => cause))).toEqual(new Set([`worker ${lost} fell silent`]));

    const [status, report, exported] = await Promise.all([
      q.box.json(["status", "capped"]),
      q.box.pawl(["report", "r1", "--out", "r1.html"]),
      q.box.pawl(["audit", "export", "r1", "--out", "r1.tar.gz"]),
    ]);
    expect(status).toMatchObject({ status: "held", hold: { cause: "budget" } });
    expect([report, exported]).toMatchObject([{ status: 0 }, { status: 0 }]);
    expect(readFileSync(join(q.box.folder, "r1.html"), "utf8")).toContain("Answer at level");
    expect(await q.box.pawl(["audit", "verify", "r1.tar.gz"])).toMatchObject({ status: 0 });

    const printed = [alone.stderr, alone.stdout, ...hosts.map((host) => JSON.stringify(host.log()))].join();
    for (const secret of [API_KEY, new URL(env.PAWL_DATABASE_URL).password, "key-of-"]) {
      expect(printed).not.toContain(secret);
    }
  });

  test("a worker with other data, another engine, no key or a wrong API key says so, and plays nothing", async () => {
    const { q, env, project, run, hideProject } = await cluster();
    const guarded = await startGuard(env.TEMPORAL_ADDRESS, q.box.folder);
    await q.box.json(run("r1", "--no-worker"));
    hideProject();

    const stranger = startHost("s", project, {
      env: { ...env, ...guarded, TEMPORAL_API_KEY: "wrong-key-51b2" },
    });
    const refusals = [
      startHost("data", project, { env: { ...env, QUIZ_TASKS: "11" } }),
      startHost("engine", project, { env, engine: "2" }),
      startHost("key", project, { env: { ...env, FLASHRSI_AGENT_API_KEY: "" } }),
    ].map((host) => host.logged("r1", "not serving this run"));
    expect(await Promise.all(refusals)).toMatchObject(
      [
        "size has changed",
        "the engine is quiz 2, not quiz 1",
        "FLASHRSI_AGENT_API_KEY, which is not set",
      ].map((cause) => ({
        level: "error",
        message: expect.stringContaining(cause),
      })),
    );
    expect(await stranger.ended).toMatchObject({ status: 1 });
    expect(stranger.log()).toMatchObject([
      { level: "error", message: expect.stringContaining("unknown: Bearer [key hidden]") },
    ]);
    expect(q.requests).toEqual([]);
    expect(await q.box.store((store) => listEvents(store, "r1", ["worker"]))).toEqual([]);
  });
});
