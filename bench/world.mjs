// What the speed benchmarks share: a copy of one domain, scripted models behind one endpoint, and Pawl.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { ensurePackagedData } from "../dist/benchmarks/python/environment.js";
import { startEndpoint } from "../dist/cli/demo/endpoint.js";
import { copyForScripts, loadCases } from "../dist/cli/demo/tau2-cases.js";
import { MODELS, tau2Script } from "../dist/cli/demo/tau2-models.js";
import { packagePath } from "../dist/core/paths.js";
import { measure } from "./processes.mjs";

/** Runs `use` in a fresh folder. `before(request)` runs ahead of each reply, and may wait. */
export async function inWorld(domain, before, use) {
  const folder = mkdtempSync(join(tmpdir(), "pawl-bench-"));
  const data = join(folder, "data");
  const dataPath = copyForScripts(
    process.env.TAU2_DATA_DIR || (await ensurePackagedData(console.error)),
    data,
    domain,
  );
  const script = tau2Script(loadCases(dataPath));
  const endpoint = await startEndpoint(async (request) => {
    await before(request);
    return script(request);
  });
  const llm = (model_name) => ({ llm: { model_name, base_url: endpoint.url, temperature: 0 } });
  const config = join(folder, "experiment.yaml");
  const experiment = {
    benchmark: {
      domain,
      data_path: dataPath,
      user_simulator: llm(MODELS.simulator),
      judge: llm(MODELS.judge),
    },
    agent: { tool_protocol: "native", ...llm(MODELS.gold) },
    algorithm: { worker: llm(MODELS.optimiser) },
  };
  writeFileSync(config, stringify(experiment));
  try {
    return await use({
      folder,
      data,
      config,
      home: join(folder, "home"),
      url: endpoint.url,
      script,
      pawl: pawlIn(folder),
    });
  } finally {
    await endpoint.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Measures Pawl's command line in this folder, with a home of its own there. */
export function pawlIn(folder) {
  // These would put a user's paid models or own servers in the place of the benchmark's.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(FLASHRSI_|TEMPORAL_|PAWL_DATABASE_URL)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), PAWL_HOME: join(folder, "home") };
  // Node's own flags are passed on, so that `node --cpu-prof` profiles Pawl too.
  return (...args) =>
    measure(process.execPath, [...process.execArgv, packagePath("bin", "pawl.js"), ...args], {
      cwd: folder,
      env,
    });
}

/** Says how a target went. A miss makes the benchmark exit with 1. */
export function verdict(target, met) {
  if (!met) process.exitCode = 1;
  return `The target of ${target} is ${met ? "met" : "missed"}.`;
}
