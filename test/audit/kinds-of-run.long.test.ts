// An honest run must never fail its audit, however it came about or ended.
import { join } from "node:path";
import { expect, test } from "vitest";
import { verifyArchive } from "../../src/results/audit/verify.js";
import { type Sandbox, until } from "../support/pawl.js";
import { gate, quiz } from "../support/quiz.js";
import { Forgery, failures, GIB, placesOf } from "./archive.js";

/** Verifies, replays, exports and reports a run, and returns what its archive leaves open. */
async function audit(box: Sandbox, id: string): Promise<Record<string, string>> {
  const { file } = await box.json(["audit", "export", id]);
  const { claims } = await verifyArchive(join(box.folder, file), GIB);
  expect(placesOf(claims, "failed")).toEqual({});
  for (const args of [
    ["replay", id],
    ["export", id, "--format", "csv"],
    ["report", id],
    ["audit", "log", id],
  ]) {
    const { status, stdout, stderr } = await box.pawl(args);
    expect(status, stdout + stderr).toBe(0);
  }
  return placesOf(claims, "open");
}

test("a raced run, and one that searches on from it, whose inherited rewards cannot be altered", async () => {
  const q = await quiz({ QUIZ_TASKS: "30" });
  const race = ["--algorithm.selection", "race", "--algorithm.num_candidates", "2"];
  await q.box.json(q.run("r1", ...race));
  expect(await audit(q.box, "r1")).toEqual({});
  await q.box.json(q.run("r2", ...race, "--from", "r1"));
  expect(await audit(q.box, "r2")).toEqual({});
  const forgery = await Forgery.of(join(q.box.folder, "r2.audit.tar.gz"));
  const { id } = forgery.change(
    "episodes",
    (row) => row.origin !== null && row.phase === "finals",
    (row) => ({ reward: 1 - (row.reward ?? 0) }),
  );
  expect((await failures(await forgery.seal(join(q.box.folder, "forged.tar.gz")))).records).toContain(id);
});

test("an eval of every split", async () => {
  const q = await quiz();
  await q.box.json(["eval", "--config", q.config, "--run-id", "e1", "--split", "all"]);
  expect(await audit(q.box, "e1")).toEqual({});
});

test("a run while it plays, after it is killed, and when it has been resumed", async () => {
  const q = await quiz();
  const closed = gate(q.requests, 25);
  q.hook = closed.hook;
  const running = q.box.start(q.run("r1"));
  await until("round 1", () => q.requests.length >= 25);
  expect(await audit(q.box, "r1")).toMatchObject({
    scores: expect.stringContaining("no history has frozen"),
  });
  running.child.kill("SIGKILL");
  await running.ended;
  closed.open();
  expect(await audit(q.box, "r1")).toMatchObject({ histories: expect.stringContaining("has not ended") });
  await q.box.json(["resume", "r1"]);
  expect(await audit(q.box, "r1")).toEqual({});
  expect((await q.box.pawl(["audit", "log", "r1"])).stdout).toMatch(/crash +Worker \S+ was found dead/);
});

test("a run that is told to finish on a spent budget, and one that is cancelled", async () => {
  const q = await quiz();
  for (const id of ["r1", "r2"])
    expect((await q.box.pawl(q.run(id, "--run.budget.tokens", "600"))).status).toBe(3);
  await q.box.json(["resume", "r1", "--finish"]);
  expect(await audit(q.box, "r1")).toEqual({});
  expect((await q.box.pawl(["cancel", "r2"])).status).toBe(0);
  expect(await audit(q.box, "r2")).toMatchObject({
    scores: expect.stringContaining("no history has frozen"),
  });
});
