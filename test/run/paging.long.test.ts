import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { historyToJSON } from "@temporalio/common/lib/proto-utils.js";
import { expect, test } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { activitiesOf, historiesOf, RECORDED } from "../support/histories.js";
import { quiz } from "../support/quiz.js";

// RECORD_HISTORIES=<version> keeps this run's histories, for a release that changes the workflows.
test("an evaluation longer than a page goes on in a new history, across a hold, and reports each episode once", async () => {
  const q = await quiz({ QUIZ_TASKS: "5" });
  const refusal = respond(401, { error: { message: "Revoked." } });
  q.hook = ({ role }) => (role === "optimiser" ? refusal : undefined);
  const flags = [
    "--algorithm.selection=race",
    "--algorithm.max_steps=1",
    "--benchmark.test_trials=501",
    "--run.concurrency=32",
  ];
  expect((await q.box.pawl(q.run("r1", ...flags))).status).toBe(3);
  q.hook = ({ role }) => (role === "optimiser" ? { content: "<INS>Answer at level 3.</INS>" } : undefined);
  const result = await q.box.json(["resume", "r1"]);

  const histories = await historiesOf(q.box, "r1");
  expect(histories.filter(({ workflowId }) => workflowId === "r1/sealed")).toHaveLength(2);
  expect(Math.max(...histories.map(({ history }) => history.events?.length ?? 0))).toBeLessThan(10_000);
  const played = histories
    .flatMap(({ history }) => activitiesOf(history))
    .filter(({ name }) => name === "evaluateTask");
  const episodes = played.map(({ args }) => args[1]).filter((id) => !id.startsWith("idle."));
  expect(episodes).toHaveLength(result.episodes.done);
  expect(new Set(episodes).size).toBe(result.episodes.done);

  if (!process.env.RECORD_HISTORIES) return;
  const kept = histories.map(({ workflowId, history }) => ({
    workflowId,
    history: JSON.parse(historyToJSON(history)),
  }));
  mkdirSync(RECORDED, { recursive: true });
  writeFileSync(join(RECORDED, `${process.env.RECORD_HISTORIES}.json.gz`), gzipSync(JSON.stringify(kept)));
});
