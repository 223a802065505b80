import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import Database from "better-sqlite3";
import { onTestFinished } from "vitest";
import { Ledger } from "../../config/refund-desk/server/ledger.js";
import { callTool, createServer } from "../../config/refund-desk/server/tools.js";
import { scratch } from "./rig.js";

export interface Arrival {
  name: string;
  given: Record<string, unknown>;
  /** Applies the call to the ledger, without answering it. */
  apply(): void;
  /** Closes the connection with no answer. */
  cut(): void;
  answer(text: string, isError?: boolean): void;
  /** Answers with a JSON-RPC error in place of a result. */
  fail(code: number, message: string): void;
}

/** The example's server over streamable HTTP on loopback. `intercept` takes a call over by returning true. */
export async function startHttpDesk(options: { token?: string } = {}) {
  const file = join(await scratch(), "ledger.db");
  const ledger = new Ledger(file);
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { authorization, "mcp-session-id": session } = request.headers;
    if (desk.down) return response.writeHead(503).end("Down for maintenance.");
    if (options.token && authorization !== `Bearer ${options.token}`) {
      return response.writeHead(401).end(`Bad credentials: ${authorization}`);
    }
    if (session && !sessions.has(session)) return response.writeHead(404).end("No such session.");
    const body = request.method === "POST" ? JSON.parse(await text(request)) : undefined;
    if (body?.method === "tools/call") {
      const { name, arguments: given } = body.params;
      desk.calls.push(name);
      const reply = (outcome: object): void => {
        response.writeHead(200, { "content-type": "application/json" });
        response.end(JSON.stringify({ jsonrpc: "2.0", id: body.id, ...outcome }));
      };
      const answer = (text: string, isError = false): void =>
        reply({ result: { content: [{ type: "text", text }], isError } });
      const fail = (code: number, message: string): void => reply({ error: { code, message } });
      const apply = (): void => void callTool(ledger, name, given);
      await desk.before(name, given);
      if (desk.intercept({ name, given, apply, answer, fail, cut: () => void response.destroy() })) return;
    }
    let transport = sessions.get(session);
    if (!transport) {
      const id = randomUUID();
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: () => id,
        enableJsonResponse: true,
      });
      sessions.set(id, transport);
      await createServer(ledger).connect(transport);
    }
    return transport.handleRequest(request, response, body);
  }

  const server = createHttpServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
    ledger.close();
  });

  /** Reads the ledger's file, past the server and its tools. */
  function rows(query: string): Record<string, unknown>[] {
    const database = new Database(file, { readonly: true });
    const bodies = database.prepare<[], string>(query).pluck().all();
    database.close();
    return bodies.map((body) => JSON.parse(body));
  }

  const desk = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
    ledger,
    calls: [] as string[],
    down: false,
    /** Runs when a call arrives, and may keep it waiting. */
    before: async (_name: string, _given: Arrival["given"]): Promise<void> => {},
    intercept: (_: Arrival): boolean => false,
    forgetSessions: () => sessions.clear(),
    records: (collection: string) => rows(`select body from records where collection = '${collection}'`),
    mails: () => rows("select body from outbox where body ->> 'type' = 'email'"),
    worlds: () => rows("select json_object('name', name) from worlds").map(({ name }) => String(name)),
    /** Stages a fault for the next call of this tool. */
    once(tool: string, fault: (arrival: Arrival) => void): void {
      desk.intercept = (arrival) => {
        if (arrival.name !== tool) return false;
        desk.intercept = () => false;
        fault(arrival);
        return true;
      };
    },
  };
  return desk;
}
