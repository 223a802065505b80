import { describe, expect, test } from "vitest";
import { runWriteFaults } from "./write-faults.js";

const SIZE = Number(process.env.PAWL_WRITE_FAULTS ?? 1_000);

describe.each([
  ["miniagent", SIZE],
  ["http", SIZE],
  // Each of its episodes starts two or three processes.
  ["command", Math.ceil(SIZE / 4)],
] as const)("%s, with %i faults", { timeout: 1_800_000 }, (target, faults) => {
  test.each([
    ["key", 0],
    ["look-up", 0],
    // An outcome that was recorded is known.
    ["neither", target === "miniagent" ? faults : faults - Math.floor(faults / 7)],
  ] as const)("a write with %s is neither duplicated nor lost", async (safety, ruled) => {
    const tally = (await runWriteFaults([safety], faults, target))[safety];
    process.stdout.write(`${target}, ${safety}: ${JSON.stringify(tally)}\n`);
    // Every other episode, but for those killed before sending: their write goes out with no agent waiting.
    const retried = target === "miniagent" ? 0 : Math.ceil(faults / 2) - Math.ceil(faults / 14);
    expect(tally).toEqual({ faults, retried, duplicated: 0, lost: 0, ruled });
  });
});

test("faults of the same kinds leave duplicates under blind retry", { timeout: 1_800_000 }, async () => {
  const tally = (await runWriteFaults(["blind retry"], SIZE))["blind retry"];
  process.stdout.write(`miniagent, blind retry: ${JSON.stringify(tally)}\n`);
  // All but the sixth that are killed before sending.
  const duplicated = SIZE - Math.ceil(SIZE / 6);
  expect(tally).toEqual({ faults: SIZE, retried: 0, duplicated, lost: 0, ruled: 0 });
});
