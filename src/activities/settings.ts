import type { Gateway } from "../core/chat.js";
import type { WorkerContext } from "../episode/attempt.js";
import { readKeys } from "../experiment/keys.js";
import { getRun, type Run, readRunState } from "../store/runs.js";
import type { Store } from "../store/tables.js";
import { listReplied } from "../store/usage.js";

/** Follows the settings that people give a run while this worker serves it. */
export function followSettings(
  store: Store,
  runId: string,
): { settings: WorkerContext["settings"]; close(): Promise<unknown> } {
  const gateways = new Map<string, Gateway>();
  let latest: { version: string; loading: ReturnType<WorkerContext["settings"]> } | undefined;

  async function load(): Promise<{ run: Run; gateway: Gateway }> {
    const { createGateway } = await import("../models/gateway.js");
    const run = await getRun(store, runId);
    const { models } = run.experiment;
    const made = {
      models,
      rules: run.experiment.rules,
      keys: await readKeys(run.experiment),
      outageSeconds: run.experiment.run.outageSeconds,
    };
    // One gateway for as long as its settings last, so that its rate limits and connections do.
    const gateway =
      gateways.get(JSON.stringify(made)) ??
      createGateway({ ...made, replied: () => listReplied(store, run) });
    gateways.set(JSON.stringify(made), gateway);
    return { run, gateway };
  }

  return {
    async settings() {
      const { decisions, stopReason } = await readRunState(store, runId);
      const version = `${decisions} ${stopReason}`;
      if (latest?.version !== version) latest = { version, loading: load() };
      return latest.loading.catch((error) => {
        latest = undefined;
        throw error;
      });
    },
    close: () => Promise.all([...gateways.values()].map((gateway) => gateway.close())),
  };
}
