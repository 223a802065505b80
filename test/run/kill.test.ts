import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/pawl.js";
import { gate, QUIZ_CALLS, quiz } from "../support/quiz.js";
import { sharedTemporal, WarmSandbox } from "../support/warm.js";

test("after SIGKILL only the calls in flight are sent again, and a missing report is written anew", async () => {
  const q = await quiz({}, new WarmSandbox({ ...sharedTemporal(), PAWL_HEARTBEAT_TIMEOUT: "4" }));
  q.hook = gate(q.requests, 22).hook;
  const first = q.box.start(q.run("r1"));
  await until("both episodes to wait for a reply", () => q.requests.length === 23);
  first.child.kill("SIGKILL");
  await first.ended;

  q.hook = undefined;
  const result = await q.box.json(["resume", "r1"]);
  expect(result).toMatchObject({ selected: "c2", incidents: { crashes: 1, unanswered_calls: 2 } });
  expect(q.requests).toHaveLength(QUIZ_CALLS + 2);

  const report = join(q.box.folder, "runs", "r1", "report.html");
  rmSync(report);
  expect(await q.box.json(["resume", "r1"])).toEqual(result);
  expect(existsSync(report)).toBe(true);
  expect(q.requests).toHaveLength(QUIZ_CALLS + 2);
});
