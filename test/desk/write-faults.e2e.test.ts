import { expect, test } from "vitest";
import { runWriteFaults } from "./write-faults.js";

// Windows cannot suspend a process by a signal.
test.skipIf(process.platform === "win32")(
  "faults around writes leave no duplicate and no lost write, where blind retry leaves duplicates",
  async () => {
    const [safe, control] = await Promise.all([
      runWriteFaults(["key", "look-up", "neither"], 12),
      runWriteFaults(["blind retry"], 6),
    ]);
    const clean = { faults: 12, retried: 0, duplicated: 0, lost: 0 };
    expect(safe).toEqual({
      key: { ...clean, ruled: 0 },
      "look-up": { ...clean, ruled: 0 },
      neither: { ...clean, ruled: 12 },
    });
    expect(control["blind retry"]).toEqual({ faults: 6, retried: 0, duplicated: 5, lost: 0, ruled: 0 });
  },
);
