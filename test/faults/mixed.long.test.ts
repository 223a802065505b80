import { beforeAll, describe, expect, test } from "vitest";
import { diskFull } from "./disk.js";
import { bridgeRubbish, toolDiffers } from "./engine.js";
import { ctrlC, kill } from "./kills.js";
import { cutBodies, flaky, keyRevoked, outage } from "./outages.js";
import { type FaultScenario, runScenario, runUndisturbed, type Undisturbed } from "./scenario.js";
import { asleep, clockSetBack, IMPATIENT, SHORT_SLEEP, takeOver } from "./suspensions.js";

// The suite finds its own processes in /proc.
describe.skipIf(process.platform !== "linux").concurrent("a run ends as an undisturbed one does", () => {
  let undisturbed: Undisturbed;
  beforeAll(async () => {
    undisturbed = await runUndisturbed();
  });

  async function runWithEveryFault(scenario: FaultScenario) {
    const outcome = await runScenario(scenario, undisturbed);
    expect(outcome.hits).toHaveLength(scenario.faults.length);
    return outcome;
  }

  test("after SIGKILL in the middle of conversations, and only calls without a stored reply are sent again", async () => {
    const { result, requests } = await runWithEveryFault({
      seed: 1,
      faults: [
        [kill.cli, "conversing"],
        [kill.bridge, "conversing"],
        [kill.server, "proposing"],
        [kill.node, "judging"],
        [kill.cli, "freezing"],
        [ctrlC, "sealed test"],
        [kill.all, "writing the result"],
      ],
    });
    expect(result.incidents.crashes).toBeGreaterThanOrEqual(3);
    expect(requests.repeated).toBeGreaterThan(0);
    expect(result.incidents.unanswered_calls).toBeGreaterThanOrEqual(requests.repeated);
  }, 600_000);

  test("after a sleep past every timeout, a failing endpoint, a clock set back and a takeover", async () => {
    const { result } = await runWithEveryFault({
      ...IMPATIENT,
      seed: 2,
      faults: [
        [asleep(SHORT_SLEEP), "conversing"],
        [flaky, "conversing"],
        [cutBodies, "proposing"],
        [outage(2), "conversing"],
        [bridgeRubbish, "conversing"],
        [clockSetBack, "conversing"],
      ],
    });
    expect(result.incidents).toMatchObject({ crashes: 0, holds: 0 });
    await runWithEveryFault({ seed: 3, faults: [[takeOver, "conversing"]] });
  }, 600_000);

  test("after a revoked key, a full disk and a tool that differs from the journal", async () => {
    await runWithEveryFault({
      seed: 4,
      faults: [
        [keyRevoked, "proposing"],
        [toolDiffers, "conversing"],
        [diskFull, "sealed test"],
      ],
    });
  }, 600_000);
});
