import { beforeAll, describe, test } from "vitest";
import { HAS_BANKING, V101_DATA } from "../support/tau2.js";
import { DOMAINS, expectUpstreamVerdicts } from "./floors.js";

beforeAll(() => {
  if (!V101_DATA) throw new Error("Set TAU2_DATA_DIR to the data folder of τ²-bench v1.0.1.");
});

describe.each(DOMAINS)("every task of %s", (domain) => {
  test.each(["gold", "idle"] as const)("gives the %s agent upstream's verdict", (target) =>
    expectUpstreamVerdicts({ domain, target, protocol: "text" }),
  );
});

describe.skipIf(!HAS_BANKING)("every task of banking_knowledge, with bm25", () => {
  test.each(["gold", "idle"] as const)("gives the %s agent upstream's verdict", (target) =>
    expectUpstreamVerdicts({ domain: "banking_knowledge", target, protocol: "text" }),
  );
});
