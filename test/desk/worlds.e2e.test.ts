import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, expect, test, vi } from "vitest";
import { mcp } from "../../src/benchmarks/desk/provider.js";
import { respond } from "../../src/cli/demo/endpoint.js";
import { withEpisode } from "../../src/episode/episode.js";
import { Journal } from "../../src/episode/journal.js";
import { readJournal } from "../../src/store/journals.js";
import { getRun } from "../../src/store/runs.js";
import { find, KEPT, refund, solve } from "./damaged-item.js";
import { startHttpDesk } from "./http-desk.js";
import {
  call,
  editYaml,
  experimentFor,
  host,
  keepTask,
  playing,
  RUN,
  refundDesk,
  scratch,
  startRig,
} from "./rig.js";

afterEach(() => vi.unstubAllEnvs());

/** Plays these moves, but the model's endpoint refuses once when `after` of them are done, which ends the attempt. */
function interrupted(moves: Parameters<typeof playing>[0], after: number): ReturnType<typeof playing> {
  let asked = 0;
  return (request) =>
    request.body.model.endsWith("target") && asked++ === after
      ? respond(401, { error: { message: "No." } })
      : playing(moves)(request);
}

async function memoryDesk() {
  const folder = await scratch();
  vi.stubEnv("MEMORY_FOLDER", folder);
  vi.stubEnv(
    "MEMORY_SERVER",
    createRequire(import.meta.url).resolve("@modelcontextprotocol/server-memory/dist/index.js"),
  );
  return { folder, desk: fileURLToPath(new URL("memory-desk", import.meta.url)) };
}

test("a desk runs on server-memory, with a world for each episode that a command removes", async () => {
  const { folder, desk } = await memoryDesk();
  const note = (entityName: string) =>
    call("add_observations", { observations: [{ entityName, contents: ["allergic to peanuts"] }] });
  const enrol = (to: string) =>
    call("create_relations", { relations: [{ from: "M-23", relationType: "attends", to }] });
  let moves = [note("M-71"), note("M-17")];
  const rig = await startRig(
    desk,
    playing(() => moves),
  );
  const noted = await rig.play("note-allergy");
  expect(noted.outcome).toMatchObject({ reward: 1, unchecked: expect.arrayContaining(["outbound events"]) });
  expect(noted.results[0]).toBe("Entity with name M-71 not found");
  moves = [enrol("pottery"), enrol("chess")];
  expect((await rig.play("enrol")).failed).toEqual(["effects: none extra"]);
  expect(await readdir(folder)).toEqual([]);
});

test("a resumed episode goes on in its own world, and does not set it up again", async () => {
  const server = await startHttpDesk();
  const rig = await startRig(
    await refundDesk({ server: { url: server.url }, ...KEPT }),
    interrupted(() => [find, refund, solve], 2),
  );
  expect((await rig.play("damaged-item")).hold?.cause).toBe("endpoint_refused");
  server.forgetSessions();
  expect((await rig.play("damaged-item")).outcome?.reward).toBe(1);
  expect(server.calls.filter((name) => /create_world|issue_refund/.test(name))).toEqual([
    "create_world",
    "issue_refund",
  ]);
  expect(await rig.restarts()).toEqual([]);
});

test.each([
  ["deleted", /No such world/, false],
  ["put back to its start", /refunds\/R-1 is gone/, true],
])(
  "a world that was %s during a hold is not carried on in: the episode restarts, on record",
  async (_, cause, remake) => {
    const server = await startHttpDesk();
    const rig = await startRig(
      await refundDesk({ server: { url: server.url } }),
      interrupted(() => [find, refund, solve], 2),
    );
    await rig.play("damaged-item");
    const [world = ""] = server.worlds();
    const seeds = ["customers", "orders", "tickets"].map((name) => [name, server.records(name)[0]] as const);
    server.ledger.deleteWorld(world);
    if (remake) {
      server.ledger.createWorld(world);
      for (const [name, record] of seeds) server.ledger.books(world).put(name, record);
    }
    expect((await rig.play("damaged-item")).outcome?.reward).toBe(1);
    expect(await rig.restarts()).toEqual([expect.stringMatching(cause)]);
  },
);

test("a world that vanishes in mid-conversation with no error is a restart, not a score", async () => {
  const { folder, desk } = await memoryDesk();
  let lost = false;
  const loseItOnce = async () => {
    if (!lost) for (const name of await readdir(folder)) await rm(join(folder, name));
    lost = true;
    return call("add_observations", { observations: [{ entityName: "M-17", contents: ["peanuts"] }] });
  };
  const rig = await startRig(
    desk,
    playing(() => [loseItOnce]),
  );
  expect((await rig.play("note-allergy")).outcome?.reward).toBe(1);
  expect(await rig.restarts()).toEqual(["its world was lost: entities/M-17 is gone"]);
});

test("a write that finds its world gone restarts the episode, and a teardown that does is done", async () => {
  const server = await startHttpDesk();
  let refunds = 0;
  server.intercept = ({ name, answer }) =>
    (name === "delete_world" || (name === "issue_refund" && refunds++ === 0)) &&
    !answer("No such world", true);
  const rig = await startRig(
    await refundDesk({ server: { url: server.url }, "writes.issue_refund": {} }),
    playing(() => [find, refund, solve]),
  );
  expect((await rig.play("damaged-item")).outcome?.reward).toBe(1);
  expect(await rig.restarts()).toEqual(['its world was lost: issue_refund said "No such world"']);
});

test("a header's key is in no byte of the store and no model request, though the server echoes it", async () => {
  const token = 'planted-"key"-31337';
  vi.stubEnv("DESK_TOKEN", token);
  const server = await startHttpDesk({ token });
  const desk = await refundDesk({
    server: { url: server.url, headers: { Authorization: `Bearer $\{DESK_TOKEN}` } },
  });
  server.intercept = ({ name, answer }) =>
    /get_order|issue_voucher/.test(name) && !answer(JSON.stringify({ token }), name === "issue_voucher");
  const moves = [
    call("get_order", { order_id: "A1001" }),
    call("issue_voucher", { order_id: "A1001", amount: 1 }),
  ];
  const rig = await startRig(
    desk,
    playing(() => moves),
  );
  expect((await rig.play("damaged-item")).hold?.message).toContain('{"token":"[hidden]"}');
  const stored = await Promise.all(
    (await readdir(rig.home)).map((name) => readFile(join(rig.home, name), "latin1")),
  );
  expect([...stored, ...rig.requests.map(({ text }) => text)].some((bytes) => bytes.includes("31337"))).toBe(
    false,
  );

  vi.stubEnv("DESK_TOKEN", "a-stale-key-31337");
  await expect(mcp.open(rig.experiment, host)).rejects.toThrow(/HTTP 401.*Bad credentials: \[hidden\]/);
});

test("a replay gives the same outcome from the journal, with the server and its key gone", async () => {
  const server = await startHttpDesk();
  vi.stubEnv("DESK_URL", server.url);
  const rig = await startRig(
    await refundDesk({ server: { url: `$\{DESK_URL}` } }),
    playing(() => [find, refund, solve]),
  );
  const { id, outcome } = await rig.play("damaged-item");
  vi.unstubAllEnvs();
  const calls = server.calls.length;

  const replay = await mcp.open(rig.experiment, { ...host, purpose: "replay" });
  const refuse = () => Promise.reject(new Error("A replay took a new step."));
  const recorder = {
    wire: rig.gateway.wire,
    ask: refuse,
    relay: refuse,
    move: refuse,
    noteRetry: refuse,
    sandbox: refuse,
    read: refuse,
    write: refuse,
  };
  const setting = {
    purpose: "replay" as const,
    worlds: replay.worlds,
    signal: new AbortController().signal,
    experiment: rig.experiment,
    record: { id, task: "damaged-item", trial: 0, reopened: 0 },
    parts: { instruction: replay.defaultInstruction },
    baseline: { instruction: replay.defaultInstruction },
    nonce: (await getRun(rig.store, RUN)).nonce,
    restart: 0,
  };
  const journal = new Journal((await readJournal(rig.store, RUN, id)).steps);
  expect(await withEpisode(setting, journal, recorder, replay.play)).toEqual(outcome);
  expect(replay.provenance).toEqual(rig.benchmark.provenance);
  expect(server.calls).toHaveLength(calls);
});

test("a task edited after loading holds the run, and a new comment does not", async () => {
  const server = await startHttpDesk();
  const desk = await refundDesk({ server: { url: server.url } });
  const file = join(desk, "tasks", "over-limit.yaml");
  const rig = await startRig(
    desk,
    playing(() => []),
  );
  await writeFile(file, `# A note.\n${await readFile(file, "utf8")}`);
  expect((await rig.play("over-limit")).hold).toBeNull();
  await editYaml(file, (task) => task.setIn(["customer", "persona"], "Furious."));
  // An episode reads no other task's file, or a run's time would grow with the square of its tasks.
  expect((await rig.play("damaged-item")).hold).toBeNull();
  const { hold } = await rig.play("over-limit", 1);
  expect(hold).toMatchObject({
    cause: "data_changed",
    message: expect.stringContaining("tasks/over-limit.yaml"),
  });
});

test("opening a desk writes nothing, not even the ledger's file", async () => {
  const desk = await refundDesk();
  await (await mcp.open(await experimentFor(desk), host)).close();
  expect((await readdir(desk)).sort()).toEqual(["desk.yaml", "policy.md", "tasks"]);
});

test("commands make and read a world, and one that fails in set-up is an unknown write", async () => {
  const desk = await refundDesk();
  const node = (code: string) => ({ command: "node", args: ["-e", code, "{{world}}"] });
  await editYaml(join(desk, "desk.yaml"), (document) => {
    const seed =
      "fs.writeFileSync(process.argv[1], fs.readFileSync(0)); console.log(JSON.stringify({ made: { ticket: 'T-9' } }))";
    document.set("world", {
      argument: "world",
      setup: {
        ...node(`if (fs.existsSync('broken')) throw 'Disk full'; ${seed}`),
        arguments: { id: "T-9", status: "solved" },
        path: "made",
        as: "ids",
      },
      snapshot: {
        ...node("console.log('[' + fs.readFileSync(process.env.PAWL_WORLD) + ']')"),
        as: "tickets",
      },
    });
  });
  await keepTask(desk, "damaged-item");
  await editYaml(join(desk, "tasks", "damaged-item.yaml"), (task) =>
    ["effects", "events", "told"].map((part) => task.deleteIn(["sheet", part])),
  );
  const rig = await startRig(
    desk,
    playing(() => []),
  );
  expect((await rig.play("damaged-item")).outcome?.checks[0]).toMatchObject({
    passed: true,
    evidence: expect.stringContaining("tickets/T-9"),
  });
  await writeFile(join(desk, "broken"), "");
  expect((await rig.play("damaged-item", 1)).hold).toMatchObject({
    cause: "unknown_write",
    message: expect.stringContaining("Disk full"),
  });
});
