// The bridge, on a Python benchmark that needs no engine.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ensurePackagedEngine } from "../../src/benchmarks/python/environment.js";
import { openPython } from "../../src/benchmarks/python/open.js";
import { host, plainEpisode, prepareBenchmark, tempFolder } from "./support.js";

const WEATHER = `
from pawl_bridge.benchmark import ServiceDown


class Weather:
    def describe(self):
        engine = {"name": "weather", "version": "1", "reference": True}
        return {"engine": engine, "instruction": "Say the weather.", "scenes": {"all": {"policy": "", "tools": []}}}

    def play(self, channel, params):
        def look():
            if params["task"] == "storm":
                raise ServiceDown("The weather service is down.")
            return "sunny"

        weather = channel.read("weather", {"city": "Oslo"}, look)
        said = channel.ask({"kind": "target", "seed": 0, "scene": "all", "policy": f"It is {weather}."})["text"]
        yes = channel.ask({"kind": "yesOrNo", "messages": [{"role": "user", "content": said}]})["yes"]
        nothing = {"reason": None, "breakdown": weather, "checks": [], "labels": [], "unchecked": []}
        return {"termination": "agent_stop", "reward": int(yes), **nothing}


def load(params):
    return Weather()
`;

test("any Python module is served: its reads are made once, an outage holds, and its data is watched", async () => {
  const folder = tempFolder();
  writeFileSync(join(folder, "weather.py"), WEATHER);
  mkdirSync(join(folder, "cities"));
  writeFileSync(join(folder, "cities", "oslo.txt"), "Oslo");
  vi.stubEnv("PYTHONPATH", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { experiment } = await prepareBenchmark({
    module: join(import.meta.dirname, "..", "support", "quiz.mjs"),
  });
  const cities = { name: "cities", path: join(folder, "cities"), extension: ".txt", publishedBlob: "" };
  const benchmark = await openPython(
    {
      title: "Weather",
      module: "weather",
      params: {},
      interpreter: { path: await ensurePackagedEngine(host().log), origin: "a test" },
      installAdvice: "",
      data: { folder, files: [cities] },
      provenance: { benchmark: "weather", nativeJudge: null },
      idle: { agent: "No.", customer: ["", ""] },
      isLight: () => true,
    },
    experiment,
  );
  onTestFinished(benchmark.close);

  const target = async ({ policy }: { policy: string }) => ({
    from: "agent" as const,
    text: policy,
    calls: [],
  });
  expect(await benchmark.play(plainEpisode("calm", { target }))).toMatchObject({
    reward: 1,
    transcript: [{ text: "It is sunny." }],
  });
  const fromJournal = await benchmark.play(plainEpisode("storm", { read: async () => "rainy" }));
  expect(fromJournal.breakdown).toBe("rainy");
  await expect(benchmark.play(plainEpisode("storm"))).rejects.toMatchObject({
    hold: { cause: "endpoint_down", scope: "run", message: "The weather service is down." },
  });

  writeFileSync(join(folder, "cities", "bergen.txt"), "Bergen");
  await vi.waitFor(() => expect(benchmark.checkData).toThrow(/cities has changed/), 5_000);
});
