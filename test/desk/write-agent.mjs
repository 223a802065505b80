// An agent for write-faults.ts, which serves `reply` over HTTP or has Pawl run this file as a command.
// It loads no library, since thousands of these processes are started.
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };

function post(url, body) {
  const sending = request(url, { method: "POST", headers, agent: false }).on("error", () => {});
  const sent = new Promise((resolve) => sending.end(JSON.stringify(body), resolve));
  const response = once(sending, "response").then(([response]) => response);
  response.catch(() => {});
  return { sent, response, cut: () => sending.destroy() };
}

/** With `cueUrl`, it gives up on the call when the test says that the desk has the write, and asks again. */
async function callTool(mcpUrl, { name, arguments: given }, cueUrl) {
  const params = { name, arguments: JSON.parse(given) };
  const send = (id) => post(mcpUrl, { jsonrpc: "2.0", id, method: "tools/call", params });
  const line = cueUrl && (await post(cueUrl, {}).response);
  let call = send(1);
  try {
    const cue = line ? once(line, "data").then(() => "retry") : call.response;
    if ((await Promise.race([cue, call.response])) === "retry") {
      call.cut();
      call = send(2);
      await call.sent;
    }
  } finally {
    line?.destroy();
  }
  return (await json(await call.response)).result.content[0].text;
}

export async function reply({ instruction, messages: said, model_url, mcp_url }) {
  await json(await post(mcp_url, { jsonrpc: "2.0", id: 0, method: "tools/list" }).response);
  const messages = [{ role: "system", content: instruction }, ...said];
  for (;;) {
    const { choices } = await json(await post(`${model_url}/chat/completions`, { messages }).response);
    const { message } = choices[0];
    if (message.tool_calls.length === 0) return { text: message.content };
    messages.push(message);
    for (const { id, function: call } of message.tool_calls)
      messages.push({
        role: "tool",
        tool_call_id: id,
        content: await callTool(mcp_url, call, message.content),
      });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for await (const line of createInterface({ input: process.stdin }))
    console.log(JSON.stringify(await reply(JSON.parse(line))));
}
