import { describe, test } from "vitest";
import { V101_DATA } from "../support/tau2.js";
import { expectUpstreamVerdicts, type FloorCase } from "./floors.js";

/** In retail, 2 and 105 are judged, 10 passes idle, and a reference write of 64 and of 105 is refused. */
const SAMPLES: FloorCase[] = [
  { domain: "airline", target: "gold", protocol: "native", sample: () => ["0", "3", "7", "14", "23", "44"] },
  { domain: "retail", target: "gold", protocol: "text", sample: () => ["0", "2", "10", "64", "105"] },
  { domain: "retail", target: "idle", protocol: "text", sample: () => ["0", "2", "10", "62", "65"] },
  {
    domain: "telecom",
    target: "gold",
    protocol: "text",
    sample: (base) => base.filter((_, i) => i % 20 === 0),
  },
];

describe.skipIf(!V101_DATA)("through `pawl eval`, on v1.0.1's data", () => {
  test.each(SAMPLES)("the $target agent gets upstream's verdicts in $domain", expectUpstreamVerdicts);
});
