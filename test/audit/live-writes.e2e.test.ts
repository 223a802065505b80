import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startEndpoint } from "../../src/cli/demo/endpoint.js";
import { verifyArchive } from "../../src/results/audit/verify.js";
import { startHttpDesk } from "../desk/http-desk.js";
import { call, playing, refundDesk, writeExperiment } from "../desk/rig.js";
import { WarmSandbox } from "../support/warm.js";
import { Forgery, failures, GIB, placesOf } from "./archive.js";

test("a run with lost writes verifies on hold and when done, replays with no live call, and cannot hide a resend", async () => {
  const box = new WarmSandbox();
  onTestFinished(() => box.close());
  const service = await startHttpDesk();
  const moves = [
    call("issue_refund", { order_id: "A1001", amount: 48, payee: "card-4417" }),
    call("issue_voucher", { order_id: "A1001", amount: 5 }),
  ];
  const endpoint = await startEndpoint(playing(() => moves));
  onTestFinished(endpoint.close);
  const config = await writeExperiment(await refundDesk({ server: { url: service.url } }), endpoint.url);
  // The refund has a key, and is sent again. The voucher has none, and waits for a person.
  const lost = new Set(["issue_refund", "issue_voucher"]);
  service.intercept = ({ name, cut }) => lost.delete(name) && (cut() ?? true);
  const archive = join(box.folder, "d1.tar.gz");
  const exported = async () => {
    await box.json(["audit", "export", "d1", "--out", archive]);
    return (await verifyArchive(archive, GIB)).claims;
  };

  const counts = ["train", "dev", "test"].flatMap((split, at) => [
    `--benchmark.split_counts.${split}`,
    `${[0, 0, 2][at]}`,
  ]);
  const held = await box.pawl(["eval", "--config", config, "--run-id", "d1", "--split", "test", ...counts]);
  expect(held.status, held.stderr).toBe(3);
  const onHold = await exported();
  expect(placesOf(onHold, "failed")).toEqual({});
  expect(placesOf(onHold, "open")).toEqual({
    histories: expect.stringContaining("has not ended"),
    scores: expect.stringContaining("there is no test score"),
  });
  expect(onHold.find(({ id }) => id === "writes")?.checked).toContain(
    "1 further send, 1 with an unknown outcome",
  );

  expect((await box.pawl(["resolve", "d1", "--not-applied", "--reason", "Not in the ledger."])).status).toBe(
    0,
  );
  await box.json(["resume", "d1"]);
  const done = await exported();
  expect(done.filter(({ status }) => status !== "ok")).toEqual([]);
  expect(done.find(({ id }) => id === "writes")?.checked).toMatch(/^\d+ writes, 2 further sends$/);
  const log = await box.pawl(["audit", "log", "d1"]);
  expect(log.stdout).toMatch(
    /went on hold: issue_voucher[\s\S]*its write was not applied\. Reason: Not in the ledger\./,
  );

  const calls = service.calls.length;
  await endpoint.close();
  expect(await box.json(["replay", "d1"])).toMatchObject({ replayed: 4, floor: 2, differences: [] });
  expect(service.calls).toHaveLength(calls);

  const forged = async (forge: (forgery: Forgery) => unknown) => {
    const forgery = await Forgery.of(archive);
    forge(forgery);
    return failures(await forgery.seal(join(box.folder, "forged.tar.gz")));
  };
  expect(
    await forged((forgery) =>
      forgery.change(
        "sends",
        (send) => send.reason === "idempotent",
        () => ({ reason: null }),
      ),
    ),
  ).toEqual({
    records: expect.stringContaining("its journal does not match"),
    writes: expect.stringContaining("it was sent again with no reason"),
  });
  expect(await forged((forgery) => forgery.drop("sends", (send) => send.failure !== null))).toMatchObject({
    writes: expect.stringContaining("a send of it is missing"),
  });
  expect(
    await forged((forgery) => forgery.drop("events", ({ event }) => event.includes('"resolve"'))),
  ).toMatchObject({
    writes: expect.stringContaining("it counts as not applied, but no decision says so"),
    decisions: expect.stringContaining("it is in history, but not in the log"),
  });
  const reworded = (forgery: Forgery) =>
    forgery.change(
      "events",
      ({ event }) => event.includes('"resolve"'),
      ({ event }) => ({ event: event.replace("Not in the ledger.", "Asked the bank.") }),
    );
  expect(await forged(reworded)).toMatchObject({
    decisions: expect.stringContaining('its decision.reason is "Asked the bank."'),
  });
});
