import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { endpointFor, model } from "./rig.js";

const deep = (levels: number) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
const asObject = (given: string) =>
  respond(200, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"f","arguments":${given}}}]}}]}`);

function endless(response) {
  const more = () => response.destroyed || response.write(`data: ${"x".repeat(2 ** 20)}\n\n`, more);
  response.writeHead(200, { "content-type": "text/event-stream" });
  more();
}

const CASES = {
  long: [() => ({ content: "word ".repeat(1_000_000) }), "used"],
  marks: [
    () => ({ content: 'a <think> ,"[ <tool_call> <INS> {"name": `'.repeat(100_000) }),
    "did not start with TOOL:",
  ],
  loop: [() => ({ content: "assistant".repeat(200_000) + "a <think> B ".repeat(50_000) }), "used"],
  huge: [
    () => ({ content: "x".repeat(20 * 2 ** 20) }),
    "episode: the reply is larger than Pawl's limit of 16 MB",
  ],
  endless: [() => ({ raw: endless }), "episode: the reply is larger than Pawl's limit of 16 MB"],
  nested: [() => asObject(deep(100)), "used"],
  deepObject: [() => asObject(deep(5000)), "more than 100 levels"],
  deepText: [() => asObject(JSON.stringify(deep(5000))), "more than 100 levels"],
  deepDirective: [
    () => ({ content: `TOOL: {"name": "f", "arguments": ${deep(5000)}}` }),
    "more than 100 levels",
  ],
  deepTag: [
    () => ({ content: `<tool_call>{"name": "f", "arguments": ${deep(5000)}}</tool_call>` }),
    "more than 100 levels",
  ],
};

const PROGRAM = `
  const { createGateway } = await import(process.argv[1]);
  const gateway = createGateway({ models: { target: JSON.parse(process.argv[2]) }, keys: {}, outageSeconds: 0 });
  const nothing = async () => {};
  const hooks = { signal: new AbortController().signal, reserve: nothing, refund: nothing, retrying: nothing };
  for (const content of process.argv.slice(3)) {
    console.log(await gateway.send("target", { messages: [{ role: "user", content }] }, hooks).then(
      ({ answer }) => answer.badCall ?? "used",
      (error) => error.hold.scope + ": " + error.message.split("tiny: ")[1],
    ));
  }
  await gateway.close();`;

test("past the limits on size and nesting comes a clear outcome, within a heap of 256 MB and a minute", async () => {
  const { url } = await endpointFor(({ body }) => CASES[body.messages[0].content][0]());
  const gateway = new URL("../../dist/models/gateway.js", import.meta.url).href;
  const settings = JSON.stringify(model(url, { price: { input: 0, output: 0, cachedInput: null } }));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [
      "--max-old-space-size=256",
      "--input-type=module",
      "-e",
      PROGRAM,
      gateway,
      settings,
      ...Object.keys(CASES),
    ],
    { timeout: 60_000 },
  );
  expect(stdout.trim().split("\n")).toEqual(
    Object.values(CASES).map(([, outcome]) => expect.stringContaining(outcome)),
  );
}, 90_000);
