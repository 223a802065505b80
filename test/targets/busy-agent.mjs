// An agent with the habits of real ones: a memory, streams, a side call, and a clock and an id in its prompt.
// Over HTTP it speaks Anthropic's API and has its prompt in its code. As a command it speaks Chat Completions,
// reads the instruction from each request, and has a child.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

export const SIDE_QUESTION = "Is this message rude?";
const histories = new Map();
const stamp = () => `It is ${new Date().toISOString()}, in trace-${randomUUID()}.`;

/** `loop` gets the conversation so far and the MCP client. `screen` runs beside it. */
async function turn({ conversation_id, messages, mcp_url }, screen, loop) {
  const mcp = new Client({ name: "busy-agent", version: "1" });
  await mcp.connect(new StreamableHTTPClientTransport(new URL(mcp_url)));
  const history = histories.get(conversation_id) ?? messages.slice(0, -1);
  histories.set(conversation_id, history);
  history.push(messages.at(-1));
  const run = async (name, given) => (await mcp.callTool({ name, arguments: given })).content[0].text;
  const { tools } = await mcp.listTools();
  const [, text] = await Promise.all([screen(`${SIDE_QUESTION} ${stamp()}`), loop(history, tools, run)]);
  await mcp.close();
  return { text };
}

export async function replyOverHttp(request) {
  const { Anthropic } = await import("@anthropic-ai/sdk");
  const client = new Anthropic({ baseURL: request.model_url.replace(/\/v1$/, ""), apiKey: "unused" });
  const own = { model: "its-own", max_tokens: 500, metadata: { user_id: request.conversation_id } };
  const screen = (system) => client.messages.create({ ...own, system, messages: request.messages.slice(-1) });
  return turn(request, screen, async (messages, offered, run) => {
    const tools = offered.map(({ inputSchema, ...tool }) => ({ ...tool, input_schema: inputSchema }));
    for (;;) {
      const system = `${stamp()}\nYou answer for help@shop.example.\nPolicy:\n${request.policy}`;
      const { content } = await client.messages.stream({ ...own, system, messages, tools }).finalMessage();
      messages.push({ role: "assistant", content });
      const results = content
        .filter(({ type }) => type === "tool_use")
        .map(async ({ id, name, input }) => ({
          type: "tool_result",
          tool_use_id: id,
          content: await run(name, input),
        }));
      if (results.length === 0) return content.at(-1).text;
      messages.push({ role: "user", content: await Promise.all(results) });
    }
  });
}

async function replyAsCommand(request) {
  const { OpenAI } = await import("openai");
  const { completions } = new OpenAI().chat;
  const ask = (content, messages, rest) =>
    completions
      .stream({ model: "its-own", messages: [{ role: "system", content }, ...messages], ...rest })
      .finalMessage();
  const screen = (system) => ask(system, request.messages.slice(-1));
  return turn(request, screen, async (messages, offered, run) => {
    const tools = offered.map(({ inputSchema, ...tool }) => ({
      type: "function",
      function: { ...tool, parameters: inputSchema },
    }));
    for (;;) {
      const message = await ask(`${stamp()}\n${request.instruction}\n${request.policy}`, messages, { tools });
      messages.push(message);
      if (!message.tool_calls?.length) return message.content;
      for (const { id, function: call } of message.tool_calls) {
        const content = await run(call.name, JSON.parse(call.arguments));
        messages.push({ role: "tool", tool_call_id: id, content });
      }
    }
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  spawn("sleep", ["3600"], { stdio: "ignore" }).unref();
  for await (const line of createInterface({ input: process.stdin }))
    console.log(JSON.stringify(await replyAsCommand(JSON.parse(line))));
}
