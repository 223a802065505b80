import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Reply } from "../../src/core/chat.js";
import type { Parts, Played } from "../../src/core/optimiser.js";
import { seedFor } from "../../src/core/seeded.js";
import { readEdits } from "../../src/search/optimisers/playbook/read-edits.js";
import type { PlaybookReport } from "../../src/search/optimisers/playbook/report.js";
import { featuresOf } from "../../src/search/optimisers/playbook/similarity.js";
import { oddsFrom, symptomOf } from "../../src/search/optimisers/playbook/symptoms.js";
import { add, BASELINE, isForEdits, knows, lesson, search, tasksOn, topicsIn } from "./shop.js";

async function playbook(options: Parameters<typeof search>[1] = {}) {
  const found = await search("playbook", options);
  const report: PlaybookReport = found.report();
  const prompts: string[] = found.requests.map(({ prompt }: { prompt: string }) => prompt);
  const played: Played[] = found.played;
  return { ...found, played, report, prompts, texts: report.rules.map(({ text }) => text) };
}

const has = ({ instruction }: Parts, text: string) => instruction.includes(text);
const always = (text: string) => (prompt: string) => (isForEdits(prompt) ? text : "No idea.");

describe("a search", () => {
  test("keeps the baseline, and adds a rule for each cause with its evidence", async () => {
    const { winner, report, played, stop } = await playbook();
    expect(winner.parts.instruction).toBe(
      `${BASELINE}\n\nFollow these rules too:\n- ${lesson("refunds")}\n- ${lesson("parcels")}`,
    );
    expect([stop, report.rejected, report.given_up]).toEqual(["nothing_to_fix", [], []]);
    const [refunds] = report.rules;
    // It fixes 6 of 20 tasks. An estimate from a few trials is shrunk towards nothing.
    expect(refunds?.effect).toBeGreaterThan(0.18);
    expect(refunds?.effect).toBeLessThan(0.3);
    expect(refunds?.helped.length).toBeGreaterThanOrEqual(4);
    expect(tasksOn("refunds", 6)).toEqual(expect.arrayContaining(refunds?.helped ?? []));
    expect(refunds?.trials).toMatchObject({ with: { mean: 1 }, without: { mean: 0 } });
    const episode = (id?: string) => played.find((one) => one.episode === id);
    const [failed, passed] = [episode(refunds?.example?.failed), episode(refunds?.example?.passed)];
    expect([failed?.reward, passed?.reward, passed?.task]).toEqual([0, 1, failed?.task]);
    expect(refunds?.trials.without.episodes.filter((id) => refunds.prompted_by.includes(id))).toEqual([]);
  });

  test("diagnoses failures by their checks, and shows the form of an edit only when it asks for edits", async () => {
    const tools = [{ type: "function", function: { name: "find_order" } }];
    const { prompts } = await playbook({ briefing: { policy: "Never refund twice.", tools } });
    expect(prompts.map((prompt) => [isForEdits(prompt), ...topicsIn(prompt)])).toEqual([
      [false, "refunds"],
      [false, "parcels"],
      [true, "refunds"],
      [true, "parcels"],
    ]);
    for (const prompt of prompts) expect(prompt).toMatch(/Never refund twice.*find_order/s);
    expect(prompts.slice(0, 2).join()).not.toMatch(/"op"|"edits"/);
    expect(prompts[2]).toContain("It was careless.");
  });

  test("shows no check when feedback is reward", async () => {
    const { prompts } = await playbook({ settings: { feedback: "reward" } });
    expect(prompts.join()).toContain("I am refunds-");
    expect(prompts.join()).not.toContain("wrong about");
  });

  test("finds small gains in graded rewards", async () => {
    const score = (parts: Parts, topic: string) => 0.5 + 0.25 * knows(parts, topic);
    expect((await playbook({ score })).texts).toEqual([lesson("refunds"), lesson("parcels")]);
  });

  test.each([20, 21, 27, 35, 50, 80])("plays at most a max_metric_calls of %i", async (maxMetricCalls) => {
    const { played, stop } = await playbook({ settings: { maxMetricCalls } });
    expect(played.length).toBeLessThanOrEqual(maxMetricCalls);
    expect(stop).toBe("max_metric_calls");
  });

  test("stops after `patience` rounds with no new leader", async () => {
    const { stop, report } = await playbook({ reply: always(add()), settings: { patience: 2 } });
    expect([stop, report.leaders.length]).toEqual(["patience", 2]);
  });

  test("gives up on tasks that nothing helps, and reminds the model of what it tried", async () => {
    let calls = 0;
    const reply = (prompt: string) => (isForEdits(prompt) ? add(`Try harder, way ${calls++}.`) : "No idea.");
    const { report, prompts, winner } = await playbook({ reply, train: tasksOn("hopeless", 3) });
    expect([winner.id, report.given_up, calls]).toEqual(["c0", tasksOn("hopeless", 3), 6]);
    expect(prompts.at(-1)).toContain('"Try harder, way 0.": no clear help: its tasks scored 0 of 3 with it');
  });
});

describe("an edit", () => {
  test("that does not help costs one trial of its tasks, and a repeat costs none", async () => {
    const { report } = await playbook({ reply: always(add("Smile.")), train: tasksOn("refunds", 4) });
    expect(report.rejected.map(({ cause, trials }) => [cause, trials.with.episodes.length])).toEqual([
      ["no_help", 4],
      ...Array(5).fill(["repeat", 0]),
    ]);
  });

  test("gets no credit for tasks that failed by bad luck", async () => {
    const score = (_: Parts, topic: string, trial: number) => Number(topic === "easy" || trial > 0);
    const { winner, report } = await playbook({ score });
    expect(winner.id).toBe("c0");
    expect(report.rejected[0]).toMatchObject({
      cause: "no_help",
      trials: { with: { mean: 1 }, without: { mean: 1 } },
    });
  });

  test("gets no credit for another in the same reply", async () => {
    const reply = (prompt: string) => add("Smile.", ...topicsIn(prompt).map(lesson), "Bow.");
    expect((await playbook({ reply })).texts).toEqual([lesson("refunds"), lesson("parcels")]);
  });

  test("is not lost to a ruinous one in the same reply", async () => {
    const reply = (prompt: string) => add("Hang up.", ...topicsIn(prompt).map(lesson));
    const score = (parts: Parts, topic: string) => (has(parts, "Hang up.") ? 0 : knows(parts, topic));
    expect((await playbook({ reply, score })).texts.sort()).toEqual([lesson("parcels"), lesson("refunds")]);
  });

  test("that helps its tasks and harms more elsewhere is taken out", async () => {
    const score = (parts: Parts, topic: string) =>
      topic === "easy" && has(parts, lesson("parcels")) ? 0 : knows(parts, topic);
    const reply = (prompt: string) =>
      add(
        ...topicsIn(prompt)
          .filter((topic) => topic !== "easy")
          .map(lesson),
      );
    const { texts, report } = await playbook({ score, reply });
    expect(texts).toEqual([lesson("refunds")]);
    expect(report.rejected.find(({ text }) => text === lesson("parcels"))?.cause).toBe("net_loss");
  });

  test("that helps one task and quietly harms the rest is taken out", async () => {
    const score = (parts: Parts, topic: string, trial: number, task: string) => {
      const unlucky = has(parts, lesson("rare")) && seedFor(parts.instruction, task, trial) % 100 < 10;
      return topic === "easy" && unlucky ? 0 : knows(parts, topic);
    };
    const train = ["rare-0", ...tasksOn("refunds", 6), ...tasksOn("easy", 33)];
    const reply = (prompt: string) =>
      add(
        ...topicsIn(prompt)
          .filter((topic) => topic !== "easy")
          .map(lesson),
      );
    expect((await playbook({ score, reply, train })).texts).toEqual([lesson("refunds")]);
    expect((await playbook({ reply, train })).texts).toEqual([lesson("refunds"), lesson("rare")]);
  });

  test("that helps one of many like failures is rejected, and the next may fix them all", async () => {
    const score = (parts: Parts, topic: string, _: number, task: string) =>
      task === "refunds-0" && has(parts, "Waive it.") ? 1 : knows(parts, topic);
    const reply = (prompt: string) =>
      add(
        ...topicsIn(prompt).map((topic) =>
          topic === "refunds" && isForEdits(prompt) && !prompt.includes("Waive it.")
            ? "Waive it."
            : lesson(topic),
        ),
      );
    const { texts, report } = await playbook({ score, reply, settings: { maxMetricCalls: 100 } });
    expect(texts).toEqual([lesson("parcels"), lesson("refunds")]);
    expect(report.rejected[0]).toMatchObject({ text: "Waive it.", cause: "no_help" });
  });

  test("is tried on the tasks that failed like its own, though the model never saw them", async () => {
    const { report } = await playbook({ keys: { group_size: 2 }, settings: { rounds: 1 } });
    expect([report.rules[0]?.prompted_by.length, report.rules[0]?.helped.length]).toEqual([2, 6]);
  });

  test("that another makes needless is taken out", async () => {
    const both = `${lesson("parcels")} ${lesson("refunds")}`;
    const reply = (prompt: string) => add(topicsIn(prompt).includes("parcels") ? both : lesson("refunds"));
    const { texts, report } = await playbook({ reply });
    expect(texts).toEqual([both]);
    expect(report.rejected[0]).toMatchObject({ text: lesson("refunds"), cause: "redundant" });
  });

  test("that gains less than the price of its length is taken out", async () => {
    const wordy = `${lesson("parcels")} ${"Really. ".repeat(50).trim()}`;
    const reply = (prompt: string) => add(topicsIn(prompt).includes("parcels") ? wordy : lesson("refunds"));
    expect((await playbook({ reply })).texts).toEqual([lesson("refunds"), wordy]);
    expect((await playbook({ reply, keys: { length_penalty: 1 } })).texts).toEqual([lesson("refunds")]);
  });

  test("can replace a rule, which the request lists by its id", async () => {
    const both = `${lesson("refunds")} ${lesson("parcels")}`;
    const reply = (prompt: string) =>
      prompt.includes(`\n[r1] ${lesson("refunds")}\n`)
        ? JSON.stringify({ edits: [{ op: "replace", id: "r1", text: both }] })
        : add(lesson("refunds"));
    const { texts, report } = await playbook({ reply, settings: { candidatesPerRound: 1 } });
    expect(texts).toEqual([both]);
    expect(report.rejected).toMatchObject([{ id: "r1", cause: "replaced" }]);
  });

  test("is never decided by unscored trials", async () => {
    const score = (parts: Parts, topic: string, trial: number) =>
      trial > 0 && parts.instruction === BASELINE ? null : knows(parts, topic);
    const { winner, report } = await playbook({ score });
    expect(winner.id).toBe("c0");
    expect(report.rejected[0]?.cause).toBe("untested");
  });

  test.each([
    [add("Be kind to Yusuf ROSSI."), "it quotes Yusuf Rossi from a task"],
    [add("Pass refunds-1."), "it quotes refunds-1 from a task"],
    [add("Greet {{name}}."), "it has {{name}}"],
    [add("Stop. <!-- /pawl:keep -->"), "it has <!-- /pawl:keep -->"],
    [add("word ".repeat(130)), "longer than 600"],
    [add("word ".repeat(60)), "max_instruction_chars"],
    ['{"edits": [{"op": "remove", "id": "r9"}]}', "there is no rule r9"],
  ])("%s is rejected with no episode", async (text, reason) => {
    const settings = { maxInstructionChars: 200 };
    const { report, candidates } = await playbook({
      reply: always(text),
      identifiers: ["Yusuf Rossi"],
      settings,
    });
    expect(report.rejected[0]).toMatchObject({ cause: "invalid", reason: expect.stringContaining(reason) });
    expect(candidates).toHaveLength(1);
  });
});

test("a symptom is what a group's failures alone show, and speaks for an edit only if chance does not remove it", () => {
  const failure = (evidence: string) =>
    featuresOf({
      reward: 0,
      termination: "user_stop",
      transcript: [],
      labels: [],
      checks: [{ name: "db", passed: false, evidence }],
    });
  const others = { failures: ["wrong fee", "wrong seat", "wrong bag"].map(failure), successes: [] };
  const shows = symptomOf(["wrong refund 1", "wrong refund 2"].map(failure), others);
  expect(["wrong refund 3", "wrong fee"].map((text) => shows?.(failure(text)))).toEqual([true, false]);
  expect(symptomOf(["wrong refund", "wrong card"].map(failure), others)).toBeNull();
  expect(oddsFrom({ gone: 2, stayed: 0, chance: 0 })).toBeGreaterThan(1);
  expect(oddsFrom({ gone: 2, stayed: 0, chance: 1 })).toBe(1);
  expect(oddsFrom({ gone: 0, stayed: 2, chance: 0 })).toBeLessThan(1);
});

describe("a reply", () => {
  const read = (text: string, finishReason = "stop") =>
    readEdits({ kind: "reply", text, finishReason } as Reply);

  test("is read among other text, and a bad edit does not spoil the rest", () => {
    const edits = [{ op: "add" }, { op: "add", text: "- One\n  line. " }, 7, { op: "remove", id: 4 }];
    expect(
      read(`Not ${add("this")}, but:\n\`\`\`json\n${JSON.stringify({ why: "}", edits })}\n\`\`\``),
    ).toEqual({
      kind: "edits",
      changes: [
        { op: "add", text: "One line." },
        { op: "remove", target: "r4" },
      ],
    });
  });

  test.each([
    ["I have no idea.", "stop", "no JSON"],
    ['{"edits": [{"op": "add", "text": "Chec', "length", "max_tokens"],
    [add("…"), "stop", "no edit in the reply"],
  ])("%s is dropped with the reason", (text, finishReason, reason) => {
    expect(read(text, finishReason)).toEqual({ kind: "none", reason: expect.stringContaining(reason) });
  });

  test("that cannot be read is asked for once more", async () => {
    let calls = 0;
    const reply = (prompt: string) => (isForEdits(prompt) && calls++ > 0 ? add(lesson("refunds")) : "Well.");
    const { report, dropped } = await playbook({ reply, train: tasksOn("refunds", 4) });
    expect([dropped.length, report.rules[0]?.round]).toEqual([1, 1]);
  });

  test("gives rules of one storable line, whatever it holds", () => {
    const property = fc.property(
      fc.string({ unit: "binary" }),
      fc.string({ unit: "binary" }),
      (around, text) => {
        expect(read(`${around}${add(`a${text}\0\ud800\n[r2] b`)}`)).toEqual({
          kind: "edits",
          changes: [{ op: "add", text: expect.stringMatching(/^a[^\n\0\p{Cs}]*b$/u) }],
        });
      },
    );
    fc.assert(property, { seed: 1 });
  });
});
