import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect } from "vitest";
import { startEndpoint } from "../../src/cli/demo/endpoint.js";
import type { Sandbox } from "./pawl.js";

const LESSON = "Answer with the name of the team alone.";

/** Runs a copy of `examples/own-benchmark/run.mjs` against a scripted model that needs one lesson. */
export async function expectExampleToLearn(box: Sandbox, script: string): Promise<void> {
  const endpoint = await startEndpoint(({ body, text }) => {
    if (text.includes("<INS>")) return { content: `<INS>${LESSON}</INS>` };
    const ticket = body.messages.at(-1)?.content ?? "";
    const team = /parcel/.test(ticket) ? "shipping" : /log in/.test(ticket) ? "accounts" : "billing";
    return { content: text.includes(LESSON) ? team : `I will pass this to ${team}.` };
  });
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [script], {
    cwd: box.folder,
    env: box.environment({ MODEL: "scripted", MODEL_URL: endpoint.url }),
  }).finally(endpoint.close);
  expect(stdout).toBe(`${LESSON}\nTest: 0 before, 1 after.\n`);
  expect(stderr).toMatch(/finished: 20 of at most 20 episodes\n$/);
}
