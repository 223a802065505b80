import fc from "fast-check";
import { expect, test } from "vitest";
import type { Candidate } from "../../src/core/optimiser.js";
import { rulesOf } from "../../src/core/rules.js";
import { restoreKept } from "../../src/search/optimisers/kept-text.js";
import { OPTIMISERS } from "../../src/search/optimisers/registry.js";
import { add, isForEdits, lesson, search } from "./shop.js";

const NOTICE = "<!-- pawl:keep -->\nCalls cost $& a minute.\n<!-- /pawl:keep -->";
const BASELINE = `You work for {{ company }}. Be brief. Today is {{date}}.\n${NOTICE}`;
const careless = (prompt: string) =>
  isForEdits(prompt) ? add(lesson("refunds")) : `<INS>${lesson("refunds")}</INS>`;

test("a rewrite that keeps everything is left as it is", () => {
  const rewrite = `${NOTICE}\nOn {{date}}, help those of {{ company }}.`;
  expect(restoreKept(BASELINE, rewrite)).toBe(rewrite);
});

test("a changed section is put right in its place, and a lost placeholder returns in its sentence", () => {
  expect(restoreKept(BASELINE, "A <!--pawl:keep-->Calls are free.<!--/pawl:keep--> on {{date}}.")).toBe(
    `A ${NOTICE} on {{date}}.\n\nYou work for {{ company }}.`,
  );
});

test("any rewrite ends with each section once and every placeholder, and is then left alone", () => {
  const pieces = [NOTICE, "<!-- pawl:keep -->", "<!-- /pawl:keep -->", "{{date}}", "{{", "text", "\n"];
  const property = fc.property(fc.array(fc.constantFrom(...pieces)), (chosen) => {
    const restored = restoreKept(BASELINE, chosen.join(" "));
    expect(restored.match(/<!-- pawl:keep.*?\/pawl:keep -->|pawl:keep/gs)).toEqual([NOTICE]);
    for (const name of ["{{ company }}", "{{date}}"]) expect(restored).toContain(name);
    expect(restoreKept(BASELINE, restored)).toBe(restored);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(Object.keys(OPTIMISERS))(
  "every candidate of %s has them, though its model drops them",
  async (name) => {
    const found = await search(name, {
      baseline: { instruction: BASELINE },
      reply: careless,
      settings: { rounds: 3 },
    });
    expect(found.winner.parts.instruction).toContain(lesson("refunds"));
    for (const { parts } of found.candidates as Candidate[]) {
      for (const kept of [NOTICE, "{{ company }}", "{{date}}"]) expect(parts.instruction).toContain(kept);
    }
  },
);

test("a released OPRO run reads its replies as it did", async () => {
  const options = { baseline: { instruction: BASELINE }, reply: careless, settings: { rounds: 1 } };
  const { winner, requests } = await search("opro", { ...options, rules: rulesOf({ rules: 1 }) });
  expect(winner.parts.instruction).toBe(lesson("refunds"));
  expect(requests[0].prompt).not.toContain("Copy this text");
});

test.each(["reward", "checks"])("OPRO with feedback: %s", async (feedback) => {
  const briefing = { policy: "Never refund twice.", tools: [] };
  const { requests } = await search("opro", { briefing, reply: careless, settings: { rounds: 1, feedback } });
  const shown = ["Never refund twice.", "Failed check: "].map((text) => requests[0].prompt.includes(text));
  expect(shown).toEqual([feedback === "checks", feedback === "checks"]);
});
