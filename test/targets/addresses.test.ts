import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { respond } from "../../src/cli/demo/endpoint.js";
import { listSends } from "../../src/store/journals.js";
import { RUN } from "../desk/rig.js";
import { httpRig, reply } from "./agents.js";
import { isTarget, LOOK, placeOf, TASK, twoTurns, VOUCHER } from "./script.js";

test("the addresses follow public_url, serve the newer MCP client, and keep a number's spelling", async () => {
  const statuses: number[] = [];
  const rig = await httpRig(
    async (turn) => {
      if (turn.messages.length > 2) return reply(turn);
      const client = new Client({ name: "newer", version: "2" }, { versionNegotiation: { mode: "auto" } });
      await client.connect(new StreamableHTTPClientTransport(new URL(turn.mcp_url)));
      await client.callTool(LOOK);
      const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
      const post = async (url: string, body: string) =>
        statuses.push((await fetch(url, { method: "POST", headers, body })).status);
      const params = '{"name":"issue_voucher","arguments":{"order_id":"A1001","amount":10.0}}';
      await post(turn.mcp_url, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`);
      await post(turn.mcp_url.replace(/[0-9a-f]{32}/, "0".repeat(32)), "{}");
      await post(turn.mcp_url, "not JSON");
      await post(`${turn.model_url}/chat/completions`, "[]");
      return { text: "Done." };
    },
    { keys: { public_url: "http://127.0.0.1:{port}/behind/a/proxy/" } },
  );

  const { outcome } = await rig.play(TASK);

  expect(rig.turns[0]?.mcp_url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/behind\/a\/proxy\/[0-9a-f]{32}\/mcp$/);
  expect(statuses).toEqual([200, 404, 400, 400]);
  expect(outcome?.transcript.slice(2, 5)).toMatchObject([
    { calls: [{ name: "get_order" }] },
    { error: false },
    { calls: [{ arguments: '{"order_id":"A1001","amount":10.0}' }] },
  ]);
});

test("calls made side by side are served one at a time, and none is sent or paid for again", async () => {
  let isDown = true;
  const script = twoTurns((request, place) => {
    if (request.text.includes("Is this rude?")) return { content: "No." };
    if (place === 0)
      return { toolCalls: [VOUCHER, LOOK, { ...VOUCHER, arguments: { order_id: "A1001", amount: 5 } }] };
    return isDown ? respond(401, "No.") : { content: "Done." };
  });
  const rig = await httpRig(
    async (turn) => {
      const [, answer] = await Promise.all([reply(turn, { prompt: "Is this rude?" }), reply(turn)]);
      return answer;
    },
    { script },
  );

  await rig.play(TASK);
  isDown = false;
  const { id, results } = await rig.play(TASK);

  expect(results).toHaveLength(3);
  expect(rig.requests.filter(isTarget).map(placeOf).sort()).toEqual([0, 0, 1, 1, 2, 2]);
  const sends = await listSends(rig.store, RUN, id);
  expect(sends.filter(({ request }) => request.includes(VOUCHER.name))).toHaveLength(2);
  expect(await rig.restarts()).toEqual([]);
});
