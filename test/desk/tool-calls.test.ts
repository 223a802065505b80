import { rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadDesk, watchDesk } from "../../src/benchmarks/desk/desk.js";
import { resultText } from "../../src/benchmarks/desk/tool-result.js";
import { schemaProblem } from "../../src/benchmarks/desk/tool-schema.js";
import { parseObject } from "../../src/core/json.js";
import { refundDesk } from "./rig.js";

test.each([
  [{ type: "array", uniqueItems: true }, "[1800000000000000001, 1800000000000000008]", true],
  [{ type: "array", uniqueItems: true }, "[1, 1]", false],
  [{ type: "integer", exclusiveMaximum: 2 ** 63 }, "9223372036854775807", true],
  [{ type: "string" }, "1800000000000000001", false],
])("that the schema %j takes %s is %s", (id, value, fits) => {
  const problem = schemaProblem({ properties: { id } }, parseObject(`{"id": ${value}}`), true);
  expect(problem === undefined).toBe(fits);
});

test("deep JSON in a result's text, beside structured content, names the limit", () => {
  const content = [{ type: "text", text: "[".repeat(5000) + "]".repeat(5000) }];
  expect(() => resultText({ content, structuredContent: {} }, false)).toThrow("limit of 100 levels");
});

test("an episode checks its own task's file and no other, so its cost does not grow with the desk", async () => {
  const desk = await loadDesk(await refundDesk());
  const [[own], [other, file]] = desk.files;
  const changedFiles = watchDesk(desk);
  await rm(join(desk.folder, "tasks", file));
  expect([await changedFiles(own), await changedFiles(other)]).toEqual([[], ["it no longer loads"]]);
});
