import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { readServerState, serverFile } from "../../src/control/temporal/server-state.js";
import { Sandbox, until } from "../support/pawl.js";
import { powerCut } from "./disk.js";
import { kill } from "./kills.js";
import { type FaultScenario, runScenario, runUndisturbed, type Undisturbed } from "./scenario.js";

let once: Promise<Undisturbed> | undefined;
const undisturbed = () => (once ??= runUndisturbed());

// The suite finds its own processes in /proc. `npm run test:faults` has the other kinds of fault.
test.skipIf(process.platform !== "linux")(
  "after SIGKILL a run ends as an undisturbed one does, and only calls without a stored reply are sent again",
  async () => {
    const faults: FaultScenario["faults"] = [
      [kill.cli, "conversing"],
      [kill.bridge, "conversing"],
      [kill.all, "sealed test"],
    ];
    const { hits, result, requests } = await runScenario({ seed: 1, faults }, await undisturbed());
    expect(hits).toHaveLength(faults.length);
    expect(result.incidents.crashes).toBe(2);
    expect(requests.repeated).toBeGreaterThan(0);
    expect(result.incidents.unanswered_calls).toBeGreaterThanOrEqual(requests.repeated);
  },
  600_000,
);

test.skipIf(process.platform !== "linux")(
  "after a power cut a run's histories are whole, so it passes its audit",
  async () => {
    const faults: FaultScenario["faults"] = [
      [powerCut, "proposing"],
      [powerCut, "sealed test"],
    ];
    const { hits } = await runScenario({ seed: 1, faults }, await undisturbed());
    expect(hits).toHaveLength(faults.length);
  },
  600_000,
);

test("a server that is killed while it makes its database starts on the next try", async ({
  onTestFinished,
}) => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.close());
  const worker = sandbox.start(["worker"]);
  const server = await until("the server", () => readServerState(sandbox.home)?.serverPid);
  while (!existsSync(serverFile(sandbox.home, "db"))) await sleep(1);
  process.kill(server, "SIGKILL");
  await until("the worker", () => worker.stderr().includes("ready") || worker.child.exitCode);
  expect(worker.stderr()).toMatch(/info ready\n$/);
});
