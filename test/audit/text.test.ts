import fc from "fast-check";
import { expect, test } from "vitest";
import { firstDifference } from "../../src/results/audit/difference.js";
import { csvLine } from "../../src/results/export/rows.js";

const seeded = { seed: 7, numRuns: 300 };

test("no CSV cell starts a formula, even for a reader that trims cells or splits them at ; or a tab", () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@＝ \t\r\n;,"a1'), maxLength: 8 });
  const property = fc.property(fc.array(text, { minLength: 1, maxLength: 3 }), (cells) => {
    const line = csvLine(cells);
    const read = [...line.matchAll(/"((?:[^"]|"")*)"|([^,\n]+)/g)].map(
      ([, quoted, plain]) => quoted ?? plain ?? "",
    );
    for (const cell of read.flatMap((whole) => whole.split(/[;\t\r\n]/)))
      expect(cell).not.toMatch(/^\s*[=+\-@＝]/);
    expect(read.map((cell) => cell.replaceAll("'", "").replaceAll('""', '"'))).toEqual(cells.filter(Boolean));
  });
  fc.assert(property, seeded);
});

test("CSV leaves numbers and plain text as they are, and the unknown empty", () => {
  expect(csvLine([0, 0.5, null, false, "a - b", "=A1"])).toBe("0,0.5,,false,a - b,'=A1\n");
});

test("a difference is found wherever two values differ, and nowhere else", () => {
  const value = fc.jsonValue({ maxDepth: 2 }).map((one) => JSON.parse(JSON.stringify(one)));
  const property = fc.property(value, value, (a, b) => {
    expect(firstDifference(a, structuredClone(a))).toBeNull();
    if (firstDifference(a, b) === null) expect(a).toEqual(b);
  });
  fc.assert(property, seeded);
  expect(firstDifference({ a: [1, null] }, { a: [1] })).toEqual({
    path: "a.1",
    stated: "null",
    found: "absent",
  });
});

test("CSV shows control characters, since a file or a pipe may end on a terminal too", () => {
  expect(csvLine(["a\u001b[2Jb\u009b\u202e"])).toBe("a\\u001b[2Jb\\u009b\\u202e\n");
});
