import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { provenanceChanges } from "../../src/benchmarks/registry.js";
import { packagePath } from "../../src/core/paths.js";
import { host, plainEpisode, prepareBenchmark, tempFolder } from "./support.js";

const urlOf = (...path: string[]) => JSON.stringify(pathToFileURL(packagePath(...path)).href);

const MODULE = `
import { HoldError } from ${urlOf("dist", "index.js")};
import quiz from ${urlOf("test", "support", "quiz.mjs")};

export default {
  async survey(experiment) {
    const { size } = experiment.benchmark.source.options;
    const survey = await quiz.survey();
    return { ...survey, pool: survey.pool.slice(0, size) };
  },
  open: async () => ({
    ...(await quiz.open()),
    toolNames: ["find_order"],
    briefing() {
      return { policy: this.defaultInstruction, tools: [] };
    },
    removeWorld: async (task) => task,
    async play() {
      throw new HoldError({ cause: "endpoint_down", scope: "run", message: "The CRM is down.", wayOut: "Start it." });
    },
  }),
};
`;

async function opened(options: object, overrides: string[] = []) {
  const folder = tempFolder();
  writeFileSync(join(folder, "own.mjs"), MODULE);
  const { provider, experiment, survey } = await prepareBenchmark(
    { module: "./own.mjs", options },
    { folder, overrides },
  );
  return { survey, benchmark: await provider.open(experiment, host()) };
}

test("a module reads its options from the file and from flags, and a run keeps them", async () => {
  const [two, three] = [
    await opened({ size: 2 }),
    await opened({ size: 2 }, ["--benchmark.options.size", "3"]),
  ];
  expect([two.survey.pool.length, three.survey.pool.length]).toEqual([2, 3]);
  expect(provenanceChanges(two.benchmark.provenance, three.benchmark.provenance)).toEqual([
    expect.stringMatching(/size.*3.*not.*size.*2/),
  ]);
});

test.for(["api_key", "accessToken", "X-Api-Key"])(
  "%s among the options is refused, and not shown",
  async (key) => {
    const refusal = await opened({ crm: { [key]: "sk-planted" } }).catch((error) => error.message);
    expect(refusal).toContain(`benchmark.options has ${key}, and options are stored with the run`);
    expect(refusal).not.toContain("sk-planted");
  },
);

test("options are refused for a benchmark that is no module", async () => {
  await expect(prepareBenchmark({ name: "tau2", options: { size: 2 } })).rejects.toThrow(/is for module/);
});

test("a module holds its run with the package's own HoldError", async () => {
  const { benchmark } = await opened({ size: 1 });
  await expect(benchmark.play(plainEpisode("q0"))).rejects.toMatchObject({
    hold: { scope: "run", message: "The CRM is down." },
  });
});

test("options leave a module all that it offers, and their order is no change", async () => {
  const [one, other] = [await opened({ size: 2, region: "eu" }), await opened({ region: "eu", size: 2 })];
  expect(provenanceChanges(one.benchmark.provenance, other.benchmark.provenance)).toEqual([]);
  expect(one.benchmark.toolNames).toEqual(["find_order"]);
  expect(one.benchmark.briefing?.()).toEqual({ policy: "Answer at level 0.", tools: [] });
  await expect(one.benchmark.removeWorld?.("q0", plainEpisode("q0"), null)).resolves.toBe("q0");
});
