import { expect } from "vitest";
import { scriptedCall } from "../../src/agents/builtin/read-back.js";
import { crash } from "./kills.js";
import { reachCall } from "./moments.js";
import { expectHold } from "./outages.js";
import type { Fault } from "./scenario.js";
import { FATAL } from "./staging.js";
import { RUN, type TestRun } from "./test-run.js";

const REASON = "Seen by the fault suite";

export const bridgeRubbish: Fault = {
  kind: "the bridge prints rubbish",
  inject: async (run) => run.signal("SIGUSR1", "bridge") > 0,
};

/** For a run with a short PAWL_BRIDGE_TIMEOUT. */
export const bridgeHangs: Fault = {
  kind: "the bridge hangs once",
  async inject(run) {
    const hung = run.pids("bridge");
    run.signal("SIGSTOP", "bridge");
    run.gate.open(() => hung.some((pid) => !run.pids("bridge").includes(pid)));
    await run.waitFor("a new bridge", () => !run.gate.isOpen);
  },
};

async function resolve(run: TestRun, episode: string, ruling: string): Promise<void> {
  const words = ["resolve", RUN, "--episode", episode, ruling, "--reason", REASON];
  const { status, stderr } = await run.sandbox.pawl(words);
  expect(status, stderr).toBe(0);
  expect(run.store.has("select 1 from events where kind = 'decision' and instr(event, ?)", REASON)).toBe(
    true,
  );
  run.resume();
}

/** For the sealed test, so that the search goes as the undisturbed one did. It uses up the run's calls. */
function failsOnOneTask(how: keyof typeof FATAL, pythonsError: RegExp): Fault {
  return {
    kind: `the bridge ${how} on one task every time`,
    async inject(run) {
      await reachCall(run, (steps) => steps.length === 1 && steps[0]?.kind === "target");
      const call = run.gate.waiting.shift();
      const episode = call?.steps[0]?.journal;
      if (!episode) return false;
      call.answer(scriptedCall("text", "calculate", { expression: FATAL[how] }));
      await expectHold(run, "engine_failed", pythonsError);
      expect(run.store.rows("select id from episodes where state <> 'done'")).toEqual([{ id: episode }]);
      run.changed.unscored.push(episode);
      await resolve(run, episode, "--unscored");
    },
  };
}

export const bridgeDiesOnOneTask = failsOnOneTask("dies", /status 70.*Fatal Python error: staged/s);
/** For a run with a short PAWL_BRIDGE_TIMEOUT. */
export const bridgeHangsOnOneTask = failsOnOneTask("hangs", /gave no answer.*in calculate/s);

/** Crashes the run while an episode that `wanted` accepts has a tool's result stored, and changes that result. */
async function changeToolResult(run: TestRun, wanted: (id: string) => boolean): Promise<string | null> {
  const { store } = run;
  const tools =
    "journal = ? and kind = 'sandbox' and restart = (select restart from journals where id = journal)";
  await reachCall(
    run,
    ([step, other]) =>
      !other &&
      step?.kind === "target" &&
      wanted(step.journal) &&
      store.has(`select 1 from steps where ${tools}`, step.journal),
  );
  const episode = run.gate.take()[0]?.steps[0]?.journal;
  if (!episode) return null;
  await crash(run);
  expect(store.tryWrite(`update steps set reply = '"Another result"' where ${tools}`, episode)).toBe(true);
  run.changed.restarted.push(episode);
  run.resume();
  return episode;
}

async function restartOnce(run: TestRun): Promise<string | null> {
  const episode = await changeToolResult(run, (id) => !run.changed.restarted.includes(id));
  const onRecord = "select 1 from events where kind = 'restart' and instr(event, ?) and instr(event, ?)";
  if (episode) await run.waitFor("the restart", () => run.store.has(onRecord, episode, "another result"));
  return episode;
}

export const toolDiffers: Fault = {
  kind: "a tool's result differs from the journal's",
  inject: async (run) => (await restartOnce(run)) !== null,
};

export const toolDiffersTwice: Fault = {
  kind: "a tool's result differs again after the restart",
  async inject(run) {
    const episode = await restartOnce(run);
    if (!episode) return false;
    await changeToolResult(run, (id) => id === episode);
    await expectHold(run, "journal_mismatch", /another result than the recorded one/);
    await resolve(run, episode, "--restart");
  },
};
