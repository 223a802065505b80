import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { isServing } from "../../src/control/temporal/dev-server.js";
import { readServerState } from "../../src/control/temporal/server-state.js";
import type { Fault } from "./ordeal.js";
import { type Part, RUN, type Subject } from "./subject.js";

/** Half of the kills find calls unanswered. The rest land while replies are being read, stored and used. */
async function anyInstant({ gate, random }: Subject): Promise<void> {
  if (random() < 0.5) return;
  for (const call of gate.take()) call.answer();
  await sleep(random() * 15);
}

/** Kills the hosts, and these parts with them. Only the calls whose reply is not stored may be sent again. */
export async function crash(subject: Subject, ...parts: Part[]): Promise<void> {
  await anyInstant(subject);
  // Stopped first, so that all of them die at one instant, and none has time to clean up after another.
  subject.signalHosts("SIGSTOP");
  subject.signal("SIGSTOP", ...parts);
  subject.signal("SIGKILL", ...parts);
  subject.signalHosts("SIGKILL");
  await subject.ended();
  subject.ledger.excuseUnstored();
}

function killWithHost(kind: string, ...parts: Part[]): Fault {
  return {
    kind: `SIGKILL: ${kind}`,
    async strike(subject) {
      await crash(subject, ...parts);
      // Otherwise `resume` meets the last command's server as that ends.
      if (parts.length > 0 || subject.random() < 0.5) await subject.leftNoProcess();
      subject.resume();
    },
  };
}

/** The worker outlives these, so they excuse no request. */
function killBeside(kind: string, part: Part): Fault {
  return {
    kind: `SIGKILL: ${kind}`,
    async strike(subject) {
      const { home } = subject.sandbox;
      const before = readServerState(home)?.serverPid;
      await anyInstant(subject);
      const killed = subject.signal("SIGKILL", part);
      subject.signalHosts("SIGCONT");
      if (killed === 0 || part === "bridge") return killed > 0;
      await subject.waitFor("a new server", () => {
        const now = readServerState(home);
        if (subject.hosts.every((host) => host.outcome)) return true;
        return now && now.serverPid !== before && isServing(now.port);
      });
    },
  };
}

export const kill = {
  cli: killWithHost("the CLI"),
  /** For a run whose host is `pawl worker`. */
  worker: killWithHost("`pawl worker`"),
  node: killWithHost("every Node process", "keeper"),
  all: killWithHost("every process", "any"),
  bridge: killBeside("the bridge", "bridge"),
  server: killBeside("the server", "server"),
  keeper: killBeside("the server's keeper", "keeper"),
};

export const killWhileResuming: Fault = {
  kind: "SIGKILL: every process, and again as `resume` starts",
  async strike(subject) {
    await crash(subject, "any");
    subject.serve();
    await subject.waitFor("the keeper", () => subject.pids("keeper").length > 0);
    await sleep(subject.random() * 2_000);
    await kill.all.strike(subject);
  },
};

export const ctrlC: Fault = {
  kind: "Ctrl-C",
  async strike(subject) {
    const pressedAt = performance.now();
    const exited = Promise.all(subject.hosts.map((host) => host.ended)).then(() => performance.now());
    subject.signalHosts("SIGINT");
    subject.signalHosts("SIGCONT");
    // A terminal signals the whole foreground group.
    subject.signal("SIGINT", "bridge");
    // A model that never answers is the slow case.
    if (subject.random() < 0.5) for (const call of subject.gate.take()) call.answer();
    for (const { status, stderr } of await subject.ended()) {
      expect(status, stderr).toBe(130);
      expect(stderr).toContain(`pawl resume ${RUN}`);
    }
    subject.secondsToStop.push(((await exited) - pressedAt) / 1000);
    subject.ledger.excuseUnstored();
    await subject.leftNoProcess();
    subject.resume();
  },
};
