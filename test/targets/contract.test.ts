import { describe, expect, test } from "vitest";
import { TARGETS, targetFor } from "../../src/agents/registry.js";
import { respond } from "../../src/cli/demo/endpoint.js";
import { SEAMS } from "../../src/control/seams.js";
import { amendExperiment } from "../../src/experiment/amend.js";
import { replayEpisode } from "../../src/results/audit/replay.js";
import { findEpisode } from "../../src/store/episodes.js";
import { listSends } from "../../src/store/journals.js";
import { getRun } from "../../src/store/runs.js";
import { RUN, refundDesk, startRig } from "../desk/rig.js";
import { AGENTS } from "./agents.js";
import { isTarget, LOOK, placeOf, TASK, twoTurns } from "./script.js";

describe.each(Object.keys(TARGETS))("the Target %s", (name) => {
  async function rigWith(script = twoTurns(), keys = {}) {
    const agent = { name, instruction: "Be kind.", ...(await AGENTS[name]?.()), ...keys };
    return startRig(await refundDesk(), script, { agent });
  }

  test("plays a candidate's parts, and its episode replays with no model", async () => {
    const rig = await rigWith(twoTurns(), {
      parts: { tone: "Speak softly." },
      tool_descriptions: { get_order: "Shows one order." },
    });

    const { id, outcome } = await rig.play(TASK);

    expect(
      outcome?.transcript.map((turn) => (turn.from === "tool" ? `${turn.name} ${turn.error}` : turn.text)),
    ).toEqual([
      "Hello, how can I help you today?",
      "My teapot broke.",
      null,
      "get_order false",
      "Would a voucher do?",
      "Yes.",
      null,
      "issue_voucher false",
      "Your voucher is ready.",
      "###STOP###",
    ]);
    const first = rig.requests.find(isTarget)?.body;
    expect(first?.messages[0]?.content).toMatch(/^Be kind\.\s+Speak softly\./);
    expect(first?.tools?.find((tool) => tool.function.name === "get_order")?.function.description).toBe(
      "Shows one order.",
    );
    const asked = rig.requests.length;
    const record = await findEpisode(rig.store, RUN, id);
    expect(record?.summary?.usage.target?.calls).toBe(4);
    expect(
      record && (await replayEpisode(rig.store, await getRun(rig.store, RUN), rig.benchmark, record)),
    ).toBeNull();
    expect(rig.requests).toHaveLength(asked);
  });

  test("goes on after a hold with no reply asked for again, and no write sent again", async () => {
    let isDown = true;
    const rig = await rigWith(
      twoTurns((_, place) => (isDown && place === 3 ? respond(401, "No.") : undefined)),
    );

    expect((await rig.play(TASK)).hold?.cause).toBe("endpoint_refused");
    isDown = false;
    const { id, outcome } = await rig.play(TASK);

    expect(outcome?.termination).toBe("user_stop");
    expect(rig.requests.filter(isTarget).map(placeOf)).toEqual([0, 1, 2, 3, 3]);
    const sends = await listSends(rig.store, RUN, id);
    expect(sends.filter(({ request }) => request.includes("issue_voucher"))).toHaveLength(1);
    expect(await rig.restarts()).toEqual([]);
  });

  const tooLong = respond(400, { error: { message: "Too long.", code: "context_length_exceeded" } });
  test.each([
    ["context_overflow", twoTurns((_, place) => (place === 1 ? tooLong : undefined))],
    ["max_steps", twoTurns(() => ({ toolCalls: [LOOK] }))],
    ["protocol_fault", twoTurns(() => ({ content: "" }))],
  ])("scores 0 for %s", async (termination, script) => {
    const rig = await rigWith(script, { max_steps: 8 });

    expect(await rig.play(TASK)).toMatchObject({ hold: null, outcome: { reward: 0, termination } });
  });

  test("holds on a description of a tool that does not exist, before the Target's model is asked", async () => {
    const rig = await rigWith(twoTurns(), { tool_descriptions: { get_orders: "Shows one order." } });

    const { hold } = await rig.play(TASK);

    expect(hold).toMatchObject({ cause: "unknown_tool", scope: "run" });
    expect(hold?.message).toMatch(/names get_orders.*\nThe nearest is get_order\./);
    expect(rig.requests.filter(isTarget)).toEqual([]);
  });

  test("has settings that survive a resume, and names in its provenance those that may not change", async () => {
    const { experiment: stored } = await rigWith(twoTurns(), {
      max_turns: 7,
      parts: { tone: "Speak softly." },
    });
    const amend = (...overrides: string[]) => amendExperiment(SEAMS, { stored, overrides, replied: [] });

    expect((await amend()).experiment.agent).toEqual(stored.agent);
    expect(targetFor(stored.agent).provenance(stored.agent).max_turns).toBe(7);
    await expect(amend("--agent.max_turns", "8")).rejects.toThrow(
      "agent.max_turns cannot change from 7 to 8",
    );
  });
});
