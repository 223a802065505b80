import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { historyFromJSON } from "@temporalio/common/lib/proto-utils.js";
import { Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { installSdk, WORKFLOW_BUNDLE } from "../../src/core/temporal-sdk.js";
import { RECORDED } from "../support/histories.js";

async function replayErrors(histories: { workflowId: string; history: unknown }[]): Promise<unknown[]> {
  installSdk();
  const errors: unknown[] = [];
  for await (const { error } of Worker.runReplayHistories({ workflowBundle: WORKFLOW_BUNDLE }, histories)) {
    if (error) errors.push(error);
  }
  return errors;
}

test("the histories of released versions replay against today's workflows, and an altered one does not", async () => {
  const texts = readdirSync(RECORDED).map((name) =>
    gunzipSync(readFileSync(join(RECORDED, name))).toString(),
  );
  const parse = (text: string) =>
    JSON.parse(text).map((each) => ({ ...each, history: historyFromJSON(each.history) }));
  expect(await replayErrors(texts.flatMap(parse))).toEqual([]);
  expect(await replayErrors(parse(texts[0].replaceAll('"freeze"', '"thaw"')))).toHaveLength(1);
});
