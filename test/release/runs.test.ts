import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { respond, type ScriptedReply, startEndpoint } from "../../src/cli/demo/endpoint.js";
import { type Release, unpackRelease } from "./fixture.js";
import { requestKey } from "./request-key.mjs";

let release: Release;
beforeAll(async () => {
  release = await unpackRelease();
});
afterAll(() => release.box.close());

/** A value without its sentences, which may be worded better later. */
function withoutProse(value: unknown) {
  const prose = ["sentence", "caveats", "unofficial_because", "message", "way_out", "detail"];
  return JSON.parse(JSON.stringify(value, (key, inner) => (prose.includes(key) ? undefined : inner)));
}

async function expectToVerify(archive: string): Promise<void> {
  const { status, stdout, stderr } = await release.box.pawl(["audit", "verify", archive]);
  expect(stdout + stderr).toMatch(/All \d+ claims hold/);
  expect(status).toBe(0);
}

async function expectNewArchiveToVerify(id: string): Promise<void> {
  await release.box.json(["audit", "export", id, "--out", `${id}.new.tar.gz`]);
  await expectToVerify(`${id}.new.tar.gz`);
}

test("the release's store opens, with each run as it stood", async () => {
  const runs: { run_id: string }[] = await release.box.json(["list"]);
  const byId = Object.fromEntries(runs.map((run) => [run.run_id, run]));
  expect(byId).toMatchObject(withoutProse(release.expected.status));
});

describe.for(["tau2", "desk"])("the release's finished %s run", (id) => {
  test("gives the same result and a report", async () => {
    const result = await release.box.json(["resume", id]);
    expect(result).toMatchObject(withoutProse(release.read(`${id}.result.json`)));
    expect(release.text("runs", id, "report.html")).toContain(id);
  });

  test("replays with every step and reward as recorded", async () => {
    const { episodes } = release.read(`${id}.result.json`);
    const { replayed, floor, differences } = await release.box.json(["replay", id]);
    expect({ differences, done: replayed - floor }).toEqual({ differences: [], done: episodes.done });
  });

  test("has an archive that verifies", () => expectToVerify(`${id}.audit.tar.gz`));

  test("verifies when it is exported anew", () => expectNewArchiveToVerify(id));
});

const TAU2_ROLES = ["agent", "algorithm.worker", "benchmark.user_simulator"];

test.for([
  { id: "killed", roles: TAU2_ROLES },
  { id: "held", roles: [...TAU2_ROLES, "benchmark.judge"] },
])("the release's $id run goes on with just the requests that the release would send", async (run) => {
  const calls: [string, ScriptedReply][] = release.expected.resumed[run.id];
  const replies = new Map(calls);
  const asked: string[] = [];
  const endpoint = await startEndpoint(({ body, text }) => {
    asked.push(requestKey(body));
    const message = `The release did not send this request, or had stored its reply: ${text}`;
    return replies.get(requestKey(body)) ?? respond(401, { error: { message } });
  });
  onTestFinished(endpoint.close);

  const flags = run.roles.flatMap((role) => [`--${role}.llm.base_url`, endpoint.url]);
  const result = await release.box.json(["resume", run.id, ...flags]);

  expect(asked.sort()).toEqual(calls.map(([key]) => key).sort());
  const released = release.read(`${run.id}.result.json`);
  for (const key of ["times", "endpoints", "incidents", "decisions"]) delete released[key];
  expect(result).toMatchObject(withoutProse(released));
  // The release stopped in the middle of this candidate's conversations.
  expect(await release.box.json(["replay", run.id, "--candidate", "c1"])).toMatchObject({ differences: [] });
  await expectNewArchiveToVerify(run.id);
});
