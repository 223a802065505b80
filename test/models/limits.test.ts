import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { endpointFor, gatewayFor, HELLO, inTurn, model, rig } from "./rig.js";

// Waits are checked from below only, which a busy machine cannot upset.
const HI = { content: "Hi" };
const NONE = { concurrency: null, requestsPerMinute: null, tokensPerMinute: null };
const busy = (headers: Record<string, string>) => respond(429, { error: { message: "Slow down" } }, headers);

test.each([
  ["seconds", { "retry-after": "1" }],
  ["a date", { date: "Mon, 01 Jan 2024 00:00:00 GMT", "retry-after": "Mon, 01 Jan 2024 00:00:01 GMT" }],
])("a 429 with Retry-After in %s makes every caller of that endpoint wait", async (_, headers) => {
  const { call, told, received } = await rig(inTurn(busy(headers), HI));
  const first = call("target");
  await vi.waitUntil(() => told.retries.length > 0, { timeout: 30_000, interval: 5 });
  await Promise.all([first, call("simulator"), call("judge")]);
  const [refused, ...later] = received.map(({ at }) => at);
  expect(later).toHaveLength(3);
  expect(Math.min(...later) - (refused ?? Infinity)).toBeGreaterThanOrEqual(1000);
});

test("a 429 leaves another endpoint alone, and a caller that waits has reserved nothing", async () => {
  const [limited, free] = [
    await endpointFor(inTurn(busy({ "retry-after": "600" }))),
    await endpointFor(inTurn(HI)),
  ];
  const { call, told } = gatewayFor({ models: { target: model(limited.url), judge: model(free.url) } });
  const controller = new AbortController();
  const waiting = call("target", HELLO, { signal: controller.signal });
  await vi.waitUntil(() => told.retries.length > 0, 30_000);
  expect(await call("judge")).toMatchObject({ text: "Hi" });
  controller.abort(new Error("Paused"));
  await expect(waiting).rejects.toThrow("Paused");
  expect(told).toMatchObject({ reserved: { length: 2 }, refunds: 1 });
});

test("a wait of hours holds the run and says how long", async () => {
  const { hold } = await rig(inTurn(busy({ "retry-after": "7200" })));
  expect(await hold()).toMatchObject({
    cause: "endpoint_down",
    message: expect.stringContaining("120 minutes"),
  });
});

test("an endpoint that answers nothing but 429 holds the run after the outage", async () => {
  const { hold } = await rig(inTurn(busy({ "retry-after": "0" })), {}, { outageSeconds: 0.3 });
  expect((await hold()).cause).toBe("endpoint_down");
});

test("roles on one endpoint share the strictest limit on concurrency", async () => {
  let open = 0;
  let most = 0;
  const { url, received } = await endpointFor(async () => {
    most = Math.max(most, ++open);
    await vi.waitUntil(() => received.length >= 2, 30_000);
    await sleep(20);
    open--;
    return HI;
  });
  const target = model(url, { limits: { ...NONE, concurrency: 2 } });
  const { call } = gatewayFor({ models: { target, simulator: model(url) } });
  await Promise.all(Array.from({ length: 12 }, (_, index) => call(index % 2 ? "target" : "simulator")));
  expect([most, received.length]).toEqual([2, 12]);
});

test("requests are spaced to keep a limit a minute", async () => {
  const { call } = await rig(inTurn(HI), { limits: { ...NONE, requestsPerMinute: 600 } });
  const start = performance.now();
  await Promise.all(Array.from({ length: 6 }, () => call()));
  expect(performance.now() - start).toBeGreaterThanOrEqual(500);
});

test("tokens are counted as the endpoint reports them, not as they were estimated", async () => {
  const usage = { prompt_tokens: 50_000, completion_tokens: 0 };
  const costly = respond(200, { choices: [{ message: HI }], usage });
  const { call } = await rig(inTurn(costly), { limits: { ...NONE, tokensPerMinute: 6_000_000 } });
  const start = performance.now();
  await call();
  await call();
  expect(performance.now() - start).toBeGreaterThanOrEqual(500);
});

test("a request larger than a minute's tokens is still sent", async () => {
  const { call } = await rig(inTurn(HI), { limits: { ...NONE, tokensPerMinute: 1 } });
  expect(await call()).toMatchObject({ text: "Hi" });
});
