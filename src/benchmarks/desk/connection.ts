import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { spawnWatched } from "../../core/child-watchdog.js";
import { messageOf } from "../../core/errors.js";
import { type JsonObject, parseJson } from "../../core/json.js";
import type { Scrub } from "../../core/secrets.js";
import { ChildTransport } from "./child-transport.js";
import { programFor } from "./command.js";
import type { ServerSettings } from "./desk-schema.js";
import { socketsFor } from "./http.js";
import { expand } from "./secrets.js";

/** What a tool or a command said. `error` is its own report of failure; no answer at all is thrown. */
export interface Answer {
  text: string;
  error: boolean;
}

/** No answer came. `refused` means that the server turned the credentials away. */
export class NoAnswer extends Error {
  override readonly name = "NoAnswer";

  constructor(
    message: string,
    readonly refused = false,
  ) {
    super(message);
  }
}

interface Session {
  client: Client;
  transport: ChildTransport | StreamableHTTPClientTransport;
  ready: Promise<void>;
  /** Requests in flight. Closing a session under them would turn their writes into unknown ones. */
  users: number;
  stderr: string;
}

const STDERR_KEPT = 64_000;

/** The SDK makes these up when no answer comes. Servers use the same codes for errors of their own. */
const CLOSED = new McpError(ErrorCode.ConnectionClosed, "Connection closed").message;
const TIMED_OUT = new McpError(ErrorCode.RequestTimeout, "Request timed out").message;

/** The server itself answered with a JSON-RPC error. */
function isAnswered(error: unknown): error is McpError {
  return error instanceof McpError && error.message !== CLOSED && error.message !== TIMED_OUT;
}

function textOf({ content, structuredContent }: CallToolResult, wantsJson: boolean): string {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return part.uri;
    return part.type === "resource" && "text" in part.resource ? part.resource.text : `[${part.type}]`;
  });
  const text = parts.join("\n");
  const isStructureBetter =
    structuredContent && (text === "" || (wantsJson && parseJson(text) === undefined));
  return isStructureBetter ? JSON.stringify(structuredContent) : text;
}

/** One MCP server. It connects when first used, and again after a connection is lost. It never repeats a call. */
export class Connection {
  private current: Session | null = null;
  private readonly sessions = new Set<Session>();
  private closed = false;

  constructor(
    private readonly server: ServerSettings,
    private readonly place: { folder: string; env: Record<string, string>; scrub: Scrub },
  ) {}

  async tools(): Promise<Tool[]> {
    return this.use(async (client, options) => {
      const tools: Tool[] = [];
      const seen = new Set<string | undefined>();
      for (let cursor: string | undefined; !seen.has(cursor); ) {
        seen.add(cursor);
        const page = await client.request(
          { method: "tools/list", params: { cursor } },
          ListToolsResultSchema,
          options,
        );
        tools.push(...page.tools);
        cursor = page.nextCursor || undefined;
      }
      const scrub = (_: string, value: unknown) =>
        typeof value === "string" ? this.place.scrub(value) : value;
      return JSON.parse(JSON.stringify(tools, scrub));
    });
  }

  async call(name: string, given: JsonObject, wantsJson: boolean): Promise<Answer> {
    return this.use(async (client, options) => {
      const request = { method: "tools/call", params: { name, arguments: given } };
      try {
        const result = await client.request(request, CallToolResultSchema, options);
        return { text: this.place.scrub(textOf(result, wantsJson)), error: result.isError === true };
      } catch (error) {
        if (!isAnswered(error)) throw error;
        // The desk's patterns are written for the server's words, without the SDK's prefix.
        return { text: this.place.scrub(error.message.replace(/^MCP error -?\d+: /, "")), error: true };
      }
    });
  }

  /** Shows that the server answers now. One that does not know `ping` shows it by saying so. */
  async ping(): Promise<void> {
    await this.use((client, options) =>
      client.ping(options).catch((error: unknown) => (isAnswered(error) ? null : Promise.reject(error))),
    );
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.sessions].map((session) => this.end(session)));
  }

  private async use<Result>(request: (client: Client, options: { timeout: number }) => Promise<Result>) {
    if (this.closed) throw new NoAnswer("Pawl is stopping.");
    this.current ??= this.start();
    const session = this.current;
    const options = { timeout: this.server.timeout_seconds * 1000 };
    session.users += 1;
    try {
      await session.ready;
      return await request(session.client, options);
    } catch (error) {
      // A slow call is no reason to end a server that still answers, and that may keep worlds in memory.
      const isSlow = messageOf(error) === TIMED_OUT;
      const lives = isSlow && (await session.client.ping(options).then(() => true, isAnswered));
      if (!lives && this.current === session) this.current = null;
      throw this.explain(error, session);
    } finally {
      session.users -= 1;
      if (session !== this.current && session.users === 0) await this.end(session);
    }
  }

  private start(): Session {
    const { command = "", args, env, url, headers, timeout_seconds } = this.server;
    const expanded = (block: Record<string, string>): Record<string, string> =>
      Object.fromEntries(Object.entries(block).map(([name, value]) => [name, expand(value)]));
    const sockets = url ? socketsFor(new URL(expand(url)), timeout_seconds) : undefined;
    const transport = url
      ? new StreamableHTTPClientTransport(new URL(expand(url)), {
          fetch: sockets?.fetch,
          requestInit: { headers: expanded(headers) },
        })
      : new ChildTransport(
          spawnWatched(programFor(expand(command)), args.map(expand), {
            env: { ...getDefaultEnvironment(), ...expanded(env), ...this.place.env },
            cwd: this.place.folder,
            graceful: true,
          }),
        );
    const client = new Client({ name: "pawl", version: "1" });
    // Starting a server, through npx say, can take far longer than any of its calls.
    const ready = client.connect(transport, { timeout: Math.max(url ? 10 : 60, timeout_seconds) * 1000 });
    const session: Session = { client, transport, ready, users: 0, stderr: "" };
    if (transport instanceof ChildTransport) {
      transport.child.on("error", (error) => {
        session.stderr += error.message;
      });
      transport.child.stderr.on("data", (chunk: Buffer) => {
        session.stderr = (session.stderr + chunk.toString()).slice(-STDERR_KEPT);
      });
    }
    client.onclose = () => {
      if (this.current === session) this.current = null;
      this.sessions.delete(session);
      sockets?.close().catch(() => {});
    };
    this.sessions.add(session);
    return session;
  }

  private async end({ client, transport }: Session): Promise<void> {
    if (transport instanceof StreamableHTTPClientTransport) {
      const patience = new Promise((resolve) => setTimeout(resolve, 1_000).unref());
      await Promise.race([transport.terminateSession().catch(() => {}), patience]);
    }
    await client.close();
  }

  private explain(error: unknown, { stderr }: Session): NoAnswer {
    const status = error instanceof StreamableHTTPError ? error.code : undefined;
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : "";
    const what = this.place
      .scrub(`${status ? `HTTP ${status}: ` : ""}${messageOf(error)}${cause}`)
      .slice(0, 500);
    const last = this.place.scrub(stderr).trim().slice(-1_000);
    return new NoAnswer(
      last ? `${what}\nThe server's last output:\n${last}` : what,
      status === 401 || status === 403,
    );
  }
}
