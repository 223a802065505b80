import { expect } from "vitest";
import { scriptedCall } from "../../src/agents/builtin/read-back.js";
import { crash } from "./kills.js";
import { reachCall } from "./moments.js";
import type { Fault } from "./ordeal.js";
import { expectHold } from "./outages.js";
import { FATAL } from "./staging.js";
import { RUN, type Subject } from "./subject.js";

const REASON = "Seen by the fault suite";

export const bridgeRubbish: Fault = {
  kind: "the bridge prints rubbish",
  strike: async (subject) => subject.signal("SIGUSR1", "bridge") > 0,
};

/** For a run with a short PAWL_BRIDGE_TIMEOUT. */
export const bridgeHangs: Fault = {
  kind: "the bridge hangs once",
  async strike(subject) {
    const hung = subject.pids("bridge");
    subject.signal("SIGSTOP", "bridge");
    subject.gate.open(() => hung.some((pid) => !subject.pids("bridge").includes(pid)));
    await subject.waitFor("a new bridge", () => !subject.gate.isOpen);
  },
};

async function resolve(subject: Subject, episode: string, ruling: string): Promise<void> {
  const words = ["resolve", RUN, "--episode", episode, ruling, "--reason", REASON];
  const { status, stderr } = await subject.sandbox.pawl(words);
  expect(status, stderr).toBe(0);
  expect(subject.store.has("select 1 from events where kind = 'decision' and instr(event, ?)", REASON)).toBe(
    true,
  );
  subject.resume();
}

/** For the sealed test, so that the search goes as the undisturbed one did. It uses up the run's calls. */
function failsOnOneTask(how: keyof typeof FATAL, pythonsError: RegExp): Fault {
  return {
    kind: `the bridge ${how} on one task every time`,
    async strike(subject) {
      await reachCall(subject, (steps) => steps.length === 1 && steps[0]?.kind === "target");
      const call = subject.gate.waiting.shift();
      const episode = call?.steps[0]?.journal;
      if (!episode) return false;
      call.answer(scriptedCall("text", "calculate", { expression: FATAL[how] }));
      await expectHold(subject, "engine_failed", pythonsError);
      expect(subject.store.rows("select id from episodes where state <> 'done'")).toEqual([{ id: episode }]);
      subject.changed.unscored.push(episode);
      await resolve(subject, episode, "--unscored");
    },
  };
}

export const bridgeDiesOnOneTask = failsOnOneTask("dies", /status 70.*Fatal Python error: staged/s);
/** For a run with a short PAWL_BRIDGE_TIMEOUT. */
export const bridgeHangsOnOneTask = failsOnOneTask("hangs", /gave no answer.*in calculate/s);

/** Crashes the run while an episode that `wanted` accepts has a tool's result stored, and changes that result. */
async function changeToolResult(subject: Subject, wanted: (id: string) => boolean): Promise<string | null> {
  const { store } = subject;
  const tools =
    "journal = ? and kind = 'sandbox' and restart = (select restart from journals where id = journal)";
  await reachCall(
    subject,
    ([step, other]) =>
      !other &&
      step?.kind === "target" &&
      wanted(step.journal) &&
      store.has(`select 1 from steps where ${tools}`, step.journal),
  );
  const episode = subject.gate.take()[0]?.steps[0]?.journal;
  if (!episode) return null;
  await crash(subject);
  expect(store.tryWrite(`update steps set reply = '"Another result"' where ${tools}`, episode)).toBe(true);
  subject.changed.restarted.push(episode);
  subject.resume();
  return episode;
}

async function restartOnce(subject: Subject): Promise<string | null> {
  const episode = await changeToolResult(subject, (id) => !subject.changed.restarted.includes(id));
  const onRecord = "select 1 from events where kind = 'restart' and instr(event, ?) and instr(event, ?)";
  if (episode)
    await subject.waitFor("the restart", () => subject.store.has(onRecord, episode, "another result"));
  return episode;
}

export const toolDiffers: Fault = {
  kind: "a tool's result differs from the journal's",
  strike: async (subject) => (await restartOnce(subject)) !== null,
};

export const toolDiffersTwice: Fault = {
  kind: "a tool's result differs again after the restart",
  async strike(subject) {
    const episode = await restartOnce(subject);
    if (!episode) return false;
    await changeToolResult(subject, (id) => id === episode);
    await expectHold(subject, "journal_mismatch", /another result than the recorded one/);
    await resolve(subject, episode, "--restart");
  },
};
