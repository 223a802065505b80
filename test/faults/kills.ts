import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { isServing } from "../../src/control/temporal/dev-server.js";
import { readServerState } from "../../src/control/temporal/server-state.js";
import type { Fault } from "./scenario.js";
import { type Part, RUN, type TestRun } from "./test-run.js";

/** Half of the kills find calls unanswered. The rest land while replies are being read, stored and used. */
async function anyInstant({ gate, random }: TestRun): Promise<void> {
  if (random() < 0.5) return;
  for (const call of gate.take()) call.answer();
  await sleep(random() * 15);
}

/** Kills the hosts, and these parts with them. Only the calls whose reply is not stored may be sent again. */
export async function crash(run: TestRun, ...parts: Part[]): Promise<void> {
  await anyInstant(run);
  // Stopped first, so that all of them die at one instant, and none has time to clean up after another.
  run.signalHosts("SIGSTOP");
  run.signal("SIGSTOP", ...parts);
  run.signal("SIGKILL", ...parts);
  run.signalHosts("SIGKILL");
  await run.ended();
  run.ledger.excuseUnstored();
}

function killWithHost(kind: string, ...parts: Part[]): Fault {
  return {
    kind: `SIGKILL: ${kind}`,
    async inject(run) {
      await crash(run, ...parts);
      // Otherwise `resume` meets the last command's server as that ends.
      if (parts.length > 0 || run.random() < 0.5) await run.leftNoProcess();
      run.resume();
    },
  };
}

/** The worker outlives these, so they excuse no request. */
function killBeside(kind: string, part: Part): Fault {
  return {
    kind: `SIGKILL: ${kind}`,
    async inject(run) {
      const { home } = run.sandbox;
      const before = readServerState(home)?.serverPid;
      await anyInstant(run);
      const killed = run.signal("SIGKILL", part);
      run.signalHosts("SIGCONT");
      if (killed === 0 || part === "bridge") return killed > 0;
      await run.waitFor("a new server", () => {
        const now = readServerState(home);
        if (run.hosts.every((host) => host.outcome)) return true;
        return now && now.serverPid !== before && isServing(now.port);
      });
    },
  };
}

export const kill = {
  cli: killWithHost("the CLI"),
  /** For a run whose host is `pawl worker`. */
  worker: killWithHost("`pawl worker`"),
  node: killWithHost("every Node process", "supervisor"),
  all: killWithHost("every process", "any"),
  bridge: killBeside("the bridge", "bridge"),
  server: killBeside("the server", "server"),
  supervisor: killBeside("the server's supervisor", "supervisor"),
};

export const killWhileResuming: Fault = {
  kind: "SIGKILL: every process, and again as `resume` starts",
  async inject(run) {
    await crash(run, "any");
    run.serve();
    await run.waitFor("the supervisor", () => run.pids("supervisor").length > 0);
    await sleep(run.random() * 2_000);
    await kill.all.inject(run);
  },
};

export const ctrlC: Fault = {
  kind: "Ctrl-C",
  async inject(run) {
    const pressedAt = performance.now();
    const exited = Promise.all(run.hosts.map((host) => host.ended)).then(() => performance.now());
    run.signalHosts("SIGINT");
    run.signalHosts("SIGCONT");
    // A terminal signals the whole foreground group.
    run.signal("SIGINT", "bridge");
    // A model that never answers is the slow case.
    if (run.random() < 0.5) for (const call of run.gate.take()) call.answer();
    for (const { status, stderr } of await run.ended()) {
      expect(status, stderr).toBe(130);
      expect(stderr).toContain(`pawl resume ${RUN}`);
    }
    run.secondsToStop.push(((await exited) - pressedAt) / 1000);
    run.ledger.excuseUnstored();
    await run.leftNoProcess();
    run.resume();
  },
};
