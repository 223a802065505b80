import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { LosslessNumber } from "lossless-json";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadDesk } from "../../src/benchmarks/desk/desk.js";
import { ensureEnvironment } from "../../src/benchmarks/python/environment.js";
import { packagePath } from "../../src/core/paths.js";
import { find } from "./damaged-item.js";
import { startHttpDesk } from "./http-desk.js";
import { call, playing, refundDesk, startRig, writeDesk } from "./rig.js";
import { createServer } from "./servers/stateless.js";

const program = (name: string): string => packagePath("test", "desk", "servers", name);

describe.each(["stdio", "http"])("over %s", (transport) => {
  async function pythonServer(): Promise<object> {
    const python = await ensureEnvironment("mcp", [], "the Python SDK of MCP", () => {});
    const args = [program("shop.py"), transport];
    if (transport === "stdio") return { command: python, args };
    const child = spawn(python, args, { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { url: `http://127.0.0.1:${Number(await once(child.stdout, "data"))}/mcp` };
  }

  test("a desk on the Python SDK keeps long ids, reads lists of any length, and sends 2020-12 arguments", async () => {
    const [wanted, other] = ["1800000000000000001", "1800000000000000008"];
    const settings = {
      server: await pythonServer(),
      reads: ["find_order", "reserve"],
      writes: { refund: {} },
      world: {
        shared: true,
        setup: { tool: "reset", arguments: { ids: "{{ids}}" } },
        snapshot: { tool: "list_orders", as: "orders" },
        events: { tool: "list_refunds", ...(transport === "http" && { path: "result" }) },
      },
    };
    const task = `facts: { ids: [${wanted}, ${other}] }
sheet:
  state: { refunded: { orders/${wanted}: { id: ${wanted}, status: refunded } } }
  events: { required: [{ name: refund, with: { order: ${wanted} } }] }`;
    const on = (tool: string, id: string) => call(tool, { order_id: new LosslessNumber(id) });
    const reserve = (at: string) => call("reserve", { item: ["boots", 2], at });
    let moves = [
      on("find_order", wanted),
      on("refund", wanted),
      reserve("2026-05-01T09:30:00"),
      reserve("soon"),
    ];
    const rig = await startRig(
      await writeDesk(settings, { task }),
      playing(() => moves),
    );

    const right = await rig.play("task");
    expect([right.hold, right.failed]).toEqual([null, []]);
    expect(right.results).toEqual([
      `Found 1 order.\n{"id":${wanted},"status":"paid"}`,
      `{"id":${wanted},"status":"refunded"}`,
      "2 boots at 09:30",
      expect.stringContaining("validation error"),
    ]);
    moves = [on("refund", other)];
    const wrong = await rig.play("task", 1);
    expect(wrong.failed).toEqual(["state: refunded", "event: refund", "events: none extra"]);
    expect(wrong.outcome?.checks[2]?.evidence).toBe(
      `Sent something that was not asked for: {"order":${other}}`,
    );
    moves = [on("refund", wanted), on("refund", wanted)];
    expect((await rig.play("task", 2)).failed).toEqual(["events: none duplicated"]);
  }, 300_000);

  async function statelessServer(): Promise<object> {
    if (transport === "stdio") return { command: "node", args: [program("stateless.js"), "stdio"] };
    const { fetch } = createMcpHandler(createServer, { legacy: "reject" });
    const server = serve({
      fetch: (request) => fetch(request),
      hostname: "127.0.0.1",
      port: 0,
      overrideGlobalObjects: false,
    });
    onTestFinished(() => void server.close());
    await once(server, "listening");
    return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp` };
  }

  test("a desk runs on a TypeScript server that speaks only revision 2026-07-28", async () => {
    const world = { shared: true, setup: { tool: "reset" }, snapshot: { tool: "dump" } };
    const task = "sheet: { effects: { required: [{ created: notes, with: { text: hi } }] } }";
    const desk = await writeDesk({ server: await statelessServer(), world }, { task });
    const rig = await startRig(
      desk,
      playing(() => [call("note", { text: "hi" })]),
    );
    expect(await rig.play("task")).toMatchObject({ hold: null, outcome: { reward: 1 } });
  });
});

const ODD = {
  server: { command: "node", args: [program("odd.js"), "{{world}}.db"] },
  reads: ["huge", "huge_id_last", "deep"],
  hidden: ["loose"],
  world: { snapshot: { tool: "dump" } },
};
const ONE_NOTE = "sheet: { effects: { required: [{ created: notes }] } }";

test("nulls and a loose schema stop no desk, and {{world}} in a server's args keeps worlds apart", async () => {
  const desk = await writeDesk(ODD, { task: ONE_NOTE });
  const rig = await startRig(
    desk,
    playing(() => [call("note", {})]),
  );
  for (const trial of [0, 1]) {
    expect(await rig.play("task", trial)).toMatchObject({ results: ["noted"], outcome: { reward: 1 } });
  }
  expect((await readdir(desk)).filter((name) => /^pawl_\w{20}\.db$/.test(name))).toHaveLength(2);
});

test.each(["text", "native"])(
  "a long id in a schema reaches the model whole in the %s protocol",
  async (tool_protocol) => {
    const id = new LosslessNumber("1800000000000000001");
    const rig = await startRig(
      await writeDesk(ODD, { task: ONE_NOTE }),
      playing(() => [call("note", { id })]),
      { agent: { tool_protocol } },
    );
    expect(await rig.play("task")).toMatchObject({ results: ["noted"] });
    expect(rig.requests[1]?.text).toContain(`:[${id}]`);
  },
);

test("a result past a limit holds its episode at once, and names the limit", async () => {
  let tool = "";
  const desk = await writeDesk(
    {
      ...ODD,
      server: { ...ODD.server, args: [program("odd.js"), "notes.db"] },
      world: { ...ODD.world, argument: "w" },
      hidden: ["loose", "note"],
    },
    { task: ONE_NOTE },
  );
  const rig = await startRig(
    desk,
    playing(() => [call(tool, {})]),
    { outageSeconds: 3600 },
  );
  const limits = { huge: "32 MiB", huge_id_last: "32 MiB", deep: "100 levels" };
  for (const [trial, [name, limit]] of Object.entries(limits).entries()) {
    tool = name;
    const { hold } = await rig.play("task", trial);
    expect(hold).toMatchObject({ scope: "episode", message: expect.stringContaining(`limit of ${limit}`) });
  }
});

test("so does a result of 50 MB over HTTP, or from a command", async () => {
  const server = await startHttpDesk();
  server.once("find_customer", ({ answer }) => answer("x".repeat(50_000_000)));
  const events = { command: "node", args: ["-p", "'x'.repeat(50e6)"] };
  for (const changes of [{}, { "world.events": events }]) {
    const desk = await refundDesk({ server: { url: server.url }, ...changes });
    const rig = await startRig(
      desk,
      playing(() => [find]),
      { outageSeconds: 3600 },
    );
    const { hold } = await rig.play("damaged-item");
    expect(hold).toMatchObject({ scope: "episode", message: expect.stringContaining("limit of 32 MiB") });
  }
});

test.each([
  ["a server's args", { server: { command: "node", args: ["{{world}}", "{{customer}}"] } }],
  ["a command's env", { commands: { env: { WHO: "{{customer}}" } } }],
  ["a step's program", { world: { snapshot: { command: "{{customer}}" } } }],
  ["a guard's rule", { guards: [{ rule: "Only {{customer}}.", tool: "note", require: { a: 1 } }] }],
])("a placeholder in %s, where it cannot be filled in, is refused", async (_, changes) => {
  const desk = await writeDesk({ ...ODD, ...changes }, { task: `facts: { customer: Ada }\n${ONE_NOTE}` });
  await expect(loadDesk(desk)).rejects.toThrow(/desk.yaml:\d+ {2}\{\{customer\}\} cannot be filled in/);
});
