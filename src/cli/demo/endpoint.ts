import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type ChatRequest, SCRIPTED_FINGERPRINT } from "../../core/chat.js";
import { messageOf } from "../../core/errors.js";

export interface ScriptedRequest {
  body: ChatRequest & { model: string; [parameter: string]: unknown };
  /** The body as it arrived. */
  text: string;
  headers: IncomingHttpHeaders;
  path: string;
}

export interface ScriptedReply {
  content?: string | null;
  /** Text `arguments` are sent as they are; an object is printed as JSON. */
  toolCalls?: { id?: string; name: string; arguments: string | Record<string, unknown> }[];
  finishReason?: string;
}

/** Takes over the response, to stage a fault: an error status, a cut body, or silence. */
export interface RawReply {
  raw(response: ServerResponse): unknown;
}

export type Script = (
  request: ScriptedRequest,
) => ScriptedReply | RawReply | Promise<ScriptedReply | RawReply>;

export interface Endpoint {
  /** The `base_url`, ending in `/v1`. */
  url: string;
  port: number;
  close(): Promise<void>;
}

/** An OpenAI-compatible endpoint on loopback whose replies come from `script`, and say so. */
export async function startEndpoint(script: Script, options: { port?: number } = {}): Promise<Endpoint> {
  const server = createServer({ keepAliveTimeout: 60_000, noDelay: true }, (request, response) => {
    serve(script, request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else send(response, 500, { error: { message: `The script failed: ${messageOf(error)}` } });
    });
  });
  await once(server.listen({ port: options.port ?? 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://127.0.0.1:${port}/v1`,
    port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** Answers with this status and body. A body that is not text is printed as JSON. */
export function respond(status: number, body: unknown, headers: Record<string, string> = {}): RawReply {
  return { raw: (response) => send(response, status, body, headers) };
}

async function serve(script: Script, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const path = request.url ?? "";
  if (request.method !== "POST" || !path.includes("/chat/completions")) {
    return send(response, 404, { error: { message: "Only POST /v1/chat/completions is served." } });
  }
  const chunks: Buffer[] = [];
  await once(
    request.on("data", (chunk: Buffer) => chunks.push(chunk)),
    "end",
  );
  const text = Buffer.concat(chunks).toString();
  const scripted: ScriptedRequest = { body: JSON.parse(text), text, headers: request.headers, path };
  const reply = await script(scripted);
  if ("raw" in reply) await reply.raw(response);
  else send(response, 200, completion(scripted, reply));
}

/** The body of a successful answer. It depends on nothing but its arguments. */
export function completion({ body, text }: ScriptedRequest, reply: ScriptedReply) {
  const calls = (reply.toolCalls ?? []).map(({ id, name, arguments: given }, index) => ({
    id: id ?? `call_${body.messages.length}_${index}`,
    type: "function",
    function: { name, arguments: typeof given === "string" ? given : JSON.stringify(given) },
  }));
  const message = {
    role: "assistant",
    content: reply.content ?? null,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  const prompt = Math.ceil(text.length / 4);
  const written = Math.ceil(JSON.stringify(message).length / 4);
  return {
    id: "chatcmpl-scripted",
    object: "chat.completion",
    created: 1,
    model: body.model,
    system_fingerprint: SCRIPTED_FINGERPRINT,
    choices: [
      { index: 0, message, finish_reason: reply.finishReason ?? (calls.length > 0 ? "tool_calls" : "stop") },
    ],
    usage: { prompt_tokens: prompt, completion_tokens: written, total_tokens: prompt + written },
  };
}

function send(response: ServerResponse, status: number, body: unknown, headers: Record<string, string> = {}) {
  const isText = typeof body === "string";
  const text = isText ? body : JSON.stringify(body);
  response.writeHead(status, {
    "content-type": isText ? "text/html" : "application/json",
    "content-length": Buffer.byteLength(text),
    ...headers,
  });
  response.end(text);
}
