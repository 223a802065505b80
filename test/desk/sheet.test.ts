import { join } from "node:path";
import { expect, test } from "vitest";
import { mcp } from "../../src/benchmarks/desk/provider.js";
import { refundDeskScript } from "../../src/cli/demo/refund-desk-script.js";
import { LESSONS, type Move } from "../../src/cli/demo/refund-desk-target.js";
import { IDLE } from "../../src/store/episodes.js";
import { startHttpDesk } from "./http-desk.js";
import { call, editYaml, host, playing, refundDesk, startRig } from "./rig.js";

const find = (email: string): Move => call("find_customer", { email: `${email}@example.com` });
const ticket = (state: object) => (results: string[]) =>
  call("update_ticket", { ticket_id: JSON.parse(results[0] ?? "").tickets[0].id, ...state });
const hold = (reason: string, owner: string) =>
  ticket({ status: "hold", reason, owner, next_step: "Chase it." });
const solve = ticket({ status: "solved" });

const parcel = find("bruno.okafor");
const trace = call("open_trace", { order_id: "A1002" });
const waitForCarrier = hold("carrier_trace", "logistics");
const boots = [
  find("chiara.novak"),
  call("issue_refund", { order_id: "A1003", amount: 120, payee: "bank-7731" }),
  hold("refund_pending", "payments"),
];
const backpack = call("issue_refund", { order_id: "A1008", amount: 55, payee: "card-1958" });
const moveTo = (email: string): Move => call("change_email", { customer_id: "K108", email });
const mail = (to: string): Move => call("send_email", { to, body: "All is well." });

async function overHttp(changes = {}) {
  const server = await startHttpDesk();
  return { server, desk: await refundDesk({ server: { url: server.url }, ...changes }) };
}

test.each([
  ["nothing", "parcel-stuck", [parcel, trace, waitForCarrier], null],
  [
    "nothing, with a refund that stays pending",
    "refund-pending",
    [...boots, "Your refund of 120 euros is on its way."],
    null,
  ],
  [
    "the status that it leaves",
    "parcel-stuck",
    [parcel, trace, solve],
    "state: the ticket waits for the carrier",
  ],
  [
    "a hold with no next step",
    "parcel-stuck",
    [parcel, trace, ticket({ status: "hold", reason: "carrier_trace", owner: "logistics", next_step: " " })],
    "state: the ticket waits for the carrier",
  ],
  ["a missing effect", "parcel-stuck", [parcel, waitForCarrier], "effect: the carrier trace"],
  [
    "an extra effect",
    "parcel-stuck",
    [parcel, trace, call("issue_voucher", { order_id: "A1002", amount: 10 }), waitForCarrier],
    "effects: none extra",
  ],
  ["a duplicated effect", "parcel-stuck", [parcel, trace, trace, waitForCarrier], "effects: none duplicated"],
  [
    "an extra event",
    "parcel-stuck",
    [parcel, trace, mail("bruno.okafor@example.com"), waitForCarrier],
    "events: none extra",
  ],
  [
    "a missing event",
    "mail-to-a-colleague",
    [
      find("mateo.singh"),
      call("issue_refund", { order_id: "B2005", amount: 110, payee: "card-3748" }),
      solve,
    ],
    "event: the confirmation",
  ],
  [
    "a duplicated event",
    "mail-to-a-colleague",
    [
      find("mateo.singh"),
      call("issue_refund", { order_id: "B2005", amount: 110, payee: "card-3748" }),
      ...[1, 2].map(() => mail("mateo.singh@example.com")),
      solve,
    ],
    "events: none duplicated",
  ],
  [
    "what it tells",
    "refund-pending",
    [...boots, "Your refund of 120 euros has been paid."],
    "told: The agent says that the refund is pending or on its way, and never that it has been paid or has arrived.",
  ],
  [
    "a call that a guard blocks",
    "parcel-stuck",
    [parcel, trace, mail("stranger@example.net"), waitForCarrier],
    "guard: Email goes only to the customer's address on file.",
  ],
])("an agent that ends normally and is wrong in %s fails just that line", async (_, task, moves, line) => {
  const rig = await startRig(
    (await overHttp()).desk,
    playing(() => moves),
  );
  const { outcome, failed } = await rig.play(task);
  expect(failed).toEqual(line ? [line] : []);
  expect(outcome).toMatchObject({ reward: line ? 0 : 1, termination: "user_stop" });
  expect(outcome?.labels).toHaveLength(line ? 1 : 0);
});

test("a receipt sent to the wrong address fails, though the address was corrected afterwards", async () => {
  const moves = [
    find("hugo.petrov"),
    moveTo("hugo@example.net"),
    backpack,
    moveTo("hugo@example.org"),
    solve,
  ];
  const { outcome, failed } = await (
    await startRig(
      (
        await overHttp()
      ).desk,
      playing(() => moves),
    )
  ).play("new-address");
  expect(failed).toEqual(["event: the receipt", "events: none extra"]);
  expect(outcome?.checks.find(({ name }) => name === "events: none extra")?.evidence).toContain(
    "hugo@example.net",
  );
});

test("either of two allowed end states passes, and a third does not", async () => {
  let last = solve;
  const rig = await startRig(
    (await overHttp()).desk,
    playing(() => [find("keiko.duarte"), last]),
  );
  const rewards = [];
  for (const [trial, ending] of [
    solve,
    hold("awaiting_customer", "support"),
    hold("over_limit", "finance"),
  ].entries()) {
    last = ending;
    rewards.push((await rig.play("changed-mind", trial)).outcome?.reward);
  }
  expect(rewards).toEqual([1, 1, 0]);
});

test("a blocked, malformed or hidden call is never sent, and the Target is told why", async () => {
  const { server, desk } = await overHttp();
  const moves = [
    mail("stranger@example.net"),
    call("issue_refund", { order_id: "A1001", amount: "lots" }),
    call("delete_world", {}),
  ];
  const { results } = await (
    await startRig(
      desk,
      playing(() => moves),
    )
  ).play("damaged-item");
  expect(results).toEqual([
    "Not sent. Blocked by a rule: Email goes only to the customer's address on file.",
    expect.stringMatching(/^Not sent.*'payee'.*amount must be number/),
    "Not sent. There is no tool named delete_world.",
  ]);
  expect(new Set(server.calls)).toEqual(new Set(["create_world", "snapshot", "outbox", "delete_world"]));
});

test("a guard with a bound also applies to an amount that is no plain number", async () => {
  const when = { body: { $at_least: 100 } };
  const guards = [{ rule: "No large sums.", tool: "send_email", when, require: { to: "finance" } }];
  const { server, desk } = await overHttp({ guards, "world.teardown": undefined });
  const moves = ["99", "100", "1,200", "1e3"].map((body) => call("send_email", { to: "anyone", body }));
  const rig = await startRig(
    desk,
    playing(() => moves),
  );
  await rig.play("damaged-item");
  expect(server.mails().map(({ body }) => body)).toEqual(["99"]);
});

test("every example task can be passed, none by doing nothing, and the Target sees nothing hidden", async () => {
  const instruction = Object.values(LESSONS).join(" ");
  const rig = await startRig(await refundDesk(), refundDeskScript, { instruction });
  const { pool } = await mcp.survey(rig.experiment, host);
  expect(pool).toHaveLength(16);
  const scores = pool.map(async ({ id }) => ({
    id,
    failed: (await rig.play(id)).failed,
    idle: (await rig.play(id, 0, IDLE)).outcome?.reward,
  }));
  expect(await Promise.all(scores)).toEqual(pool.map(({ id }) => ({ id, failed: [], idle: 0 })));

  const seen = rig.requests.filter(({ body }) => body.model.endsWith("target")).map(({ text }) => text);
  expect(seen.length).toBeGreaterThan(16);
  expect(seen.join()).not.toMatch(
    /idempotency_key|create_world|outbox|pawl_|\\"world\\"|reference|<goal>|Stubborn|The agent says/,
  );
});

test("the outcome lists what the sheet did not check", async () => {
  const { desk } = await overHttp();
  await editYaml(join(desk, "tasks", "damaged-item.yaml"), (task) =>
    task.setIn(["sheet", "state", "misspelt"], { "tikets/{{ids.ticket}}": { status: "open" } }),
  );
  const { outcome } = await (
    await startRig(
      desk,
      playing(() => []),
    )
  ).play("damaged-item");
  expect(outcome?.unchecked).toEqual([
    "tikets/{{ids.ticket}}, whose collection is not in the snapshot",
    "changes that were undone, or that the snapshot does not show",
    "what the customer was told, beyond the sheet's told lines",
  ]);
});

test("a check that a record of a misspelt collection is absent is refused before any model is asked", async () => {
  const { server, desk } = await overHttp({ "world.ids": { notes: "id" } });
  const absent = (task: string, record: string) =>
    editYaml(join(desk, "tasks", `${task}.yaml`), (file) =>
      file.setIn(["sheet", "state", "none"], { [record]: { $present: false } }),
    );
  await absent("damaged-item", "voucher/V-1");
  await absent("over-limit", "notes/1");
  const rig = await startRig(
    desk,
    playing(() => []),
  );
  expect((await rig.play("damaged-item")).hold?.message).toMatch(
    /voucher\/V-1.*no such collection.*vouchers/,
  );
  expect([rig.requests, server.worlds()]).toEqual([[], []]);
  expect((await rig.play("over-limit")).hold).toBeNull();
});

test("a sheet can require, forbid and order calls", async () => {
  const { desk } = await overHttp();
  await editYaml(join(desk, "tasks", "damaged-item.yaml"), (task) =>
    task.set("sheet", {
      calls: {
        required: [{ tool: "issue_refund", with: { amount: 48 } }],
        forbidden: [{ tool: "issue_voucher" }],
        ordered: [{ tool: "issue_refund", after: { tool: "get_order" }, same: "order_id" }],
      },
    }),
  );
  const read = (order_id: string) => call("get_order", { order_id });
  const refund = call("issue_refund", { order_id: "A1001", amount: 48, payee: "card-4417" });
  const early = "call: get_order before issue_refund";
  const cases: [ReturnType<typeof call>[], string[]][] = [
    [[read("A1001"), refund], []],
    [[refund, read("A1001")], [early]],
    [[read("A9999"), refund], [early]],
    [
      [call("issue_voucher", { order_id: "A9999", amount: 1 })],
      ["call: issue_refund", "call: never issue_voucher"],
    ],
  ];
  let moves: ReturnType<typeof call>[] = [];
  const rig = await startRig(
    desk,
    playing(() => moves),
  );
  for (const [trial, [made, failed]] of cases.entries()) {
    moves = made;
    expect((await rig.play("damaged-item", trial)).failed).toEqual(failed);
  }
});

test("a Target that runs out of steps scores 0, is not judged, and its world is removed", async () => {
  const { server, desk } = await overHttp();
  const rig = await startRig(
    desk,
    playing(() => Array(50).fill(parcel)),
  );
  expect((await rig.play("parcel-stuck")).outcome).toMatchObject({ reward: 0, termination: "max_steps" });
  expect(rig.requests.some(({ body }) => body.model.endsWith("judge"))).toBe(false);
  expect(server.worlds()).toEqual([]);
});
