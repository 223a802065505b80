// What Pawl relies on in a benchmark, checked on each one in the registry.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ensurePackagedData } from "../../src/benchmarks/python/environment.js";
import { BENCHMARKS, benchmarkKind, provenanceChanges } from "../../src/benchmarks/registry.js";
import { copyRefundDesk } from "../../src/cli/demo/refund-desk.js";
import type { Prepared } from "../../src/control/prepare.js";
import type { Benchmark, Episode } from "../../src/core/benchmark.js";
import { EpisodeEnded } from "../../src/core/endings.js";
import { THINKINGBOX } from "../thinkingbox/engine.js";
import { host, plainEpisode, prepareBenchmark } from "./support.js";

/** Each benchmark's block of the experiment file. Undefined when its engine is not at hand. */
const SUBJECTS: Record<string, ((folder: string) => Promise<object>) | undefined> = {
  tau2: async () => ({
    domain: "retail",
    data_path: join(await ensurePackagedData(console.error), "tau2", "domains", "retail"),
  }),
  async mcp(folder) {
    await copyRefundDesk(join(folder, "desk"));
    return { desk: "./desk" };
  },
  module: async () => ({
    module: join(import.meta.dirname, "..", "support", "quiz.mjs"),
    options: { level: 1 },
  }),
  thinkingbox: THINKINGBOX && (async () => ({ ...THINKINGBOX })),
};

const MODEL_STEPS = ["target", "simulate", "judge", "yesOrNo"] as const;

test("every registered benchmark is checked here", () => {
  expect(Object.keys(SUBJECTS)).toEqual(Object.keys(BENCHMARKS));
});

/** Answers each step from `journal` while that lasts, as a real episode does, and adds the new ones to it. */
function journalled(episode: Episode, journal: { asked: string; answer: unknown }[]): Episode {
  let taken = 0;
  const steps = [...MODEL_STEPS, "sandbox", "read", "write"].map((name) => [
    name,
    async (...given) => {
      // A scene's `world` is a live object, and no part of a request.
      const asked = JSON.stringify([name, given], (key, value) => (key === "world" ? value?.name : value));
      journal[taken] ??= { asked, answer: await episode[name](...given) };
      expect(asked).toBe(journal[taken].asked);
      return journal[taken++].answer;
    },
  ]);
  return { ...episode, ...Object.fromEntries(steps) };
}

for (const [name, subject] of Object.entries(SUBJECTS)) {
  describe.skipIf(!subject)(name, () => {
    let folder: string;
    let prepared: Prepared;
    let benchmark: Benchmark;
    let task: string;

    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), "pawl-contract-"));
      prepared = await prepareBenchmark({ name, ...(await subject?.(folder)) }, { folder });
      benchmark = await prepared.provider.open(prepared.experiment, host());
      task = prepared.survey.pool[0]?.id ?? "";
    }, 180_000);

    afterAll(async () => {
      await benchmark.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    });

    test("lists each task once, and the same tasks for a plan as for a run", async () => {
      const { provider, experiment, survey } = prepared;
      expect(new Set(survey.pool.map(({ id }) => id)).size).toBe(survey.pool.length);
      expect((await provider.survey(experiment, host())).pool).toEqual(survey.pool);
    });

    test("has settings that can be stored, written as a file again, and found on another host", async () => {
      const { source } = prepared.experiment.benchmark;
      const kind = benchmarkKind(source);
      const keys = Object.entries(kind.options.asFile(JSON.parse(JSON.stringify(source))));
      const again = await prepareBenchmark({
        name,
        ...Object.fromEntries(keys.filter(([, value]) => value !== null)),
      });
      expect(again.experiment.benchmark.source).toEqual(source);
      const moved = (path: string | null) => path && `/elsewhere${path}`;
      const relocated = kind.relocate(source, { required: (_, path) => moved(path) ?? "", optional: moved });
      expect(relocated).not.toEqual(source);
      expect(JSON.parse(JSON.stringify(relocated).replaceAll("/elsewhere", ""))).toEqual(source);
    });

    test("has a provenance that names its data and no path of this host", () => {
      const { provenance } = benchmark;
      expect(Object.keys(provenance.data)).not.toEqual([]);
      expect(provenanceChanges(JSON.parse(JSON.stringify(provenance)), provenance)).toEqual([]);
      expect(JSON.stringify(provenance)).not.toMatch(/"\/|"\w:\\/);
    });

    test("played again from its journal, takes the same steps to the same outcome", async () => {
      const [episode, journal] = [plainEpisode(task), []];
      const outcome = await benchmark.play(journalled(episode, journal));
      const steps = journal.length;
      expect(outcome.transcript).toContainEqual({ from: "agent", text: "I cannot help.", calls: [] });
      expect(outcome.reward).toBe(0);
      expect(await benchmark.play(journalled(episode, journal))).toEqual(outcome);
      expect(journal).toHaveLength(steps);
    });

    test.each([
      ["target", "context_overflow", 0],
      ["simulate", "simulator_fault", null],
    ] as const)(
      "makes an ending in %s its outcome, and lets any other error pass",
      async (step, termination, reward) => {
        const failing = (error: Error) =>
          benchmark.play(plainEpisode(task, { [step]: () => Promise.reject(error) }));
        const ended = await failing(new EpisodeEnded(termination, "Why."));
        expect(ended).toMatchObject({ reward, termination, reason: "Why." });
        const outage = new Error("An outage.");
        await expect(failing(outage)).rejects.toBe(outage);
      },
    );

    test("scores an agent that does nothing, and asks no model", async () => {
      const refuse = MODEL_STEPS.map((step) => [step, () => Promise.reject(new Error(`It called ${step}.`))]);
      expect((await benchmark.playIdle(plainEpisode(task, Object.fromEntries(refuse)))).reward).toBe(0);
    });

    test("has no identifiers for no tasks, and can be closed twice", async () => {
      expect(await benchmark.identifiers([])).toEqual([]);
      await benchmark.close();
      await expect(benchmark.close()).resolves.toBeUndefined();
    });
  });
}
