import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import {
  CallToolRequestSchema,
  CancelledNotificationSchema,
  ListToolsRequestSchema,
  type RequestId,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { ToolSchema } from "../../core/chat.js";
import { canonical, nestsTooDeeply, objectTextAt, parseJson, parseObject } from "../../core/json.js";
import type { Call } from "../../core/target.js";
import { delivery, type Incoming, refuse } from "./listener.js";
import type { Served } from "./turns.js";
import { Undelivered } from "./undelivered.js";

export interface ToolAnswer extends Served {
  /** How long the agent waited for it. */
  waitedMs: number;
}

/** A stateless server is made for each request, and making a validator would take most of that time. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

function listed({ function: { name, description, parameters } }: ToolSchema): Tool {
  return { name, description, inputSchema: { properties: {}, ...parameters, type: "object" } };
}

/** The benchmark's tools over streamable HTTP. */
export class McpUrl {
  readonly undelivered = new Undelivered<ToolAnswer>(({ write }) => write);
  /** The agent has made a request here. */
  used = false;
  /** What to do if the client says that it has given up on its latest call with this id. */
  readonly #onCancel = new Map<RequestId, () => void>();

  constructor(
    private readonly tools: () => readonly ToolSchema[],
    private readonly answer: (call: Call) => Promise<ToolAnswer>,
  ) {}

  async serve({ request, response, text }: Incoming): Promise<void> {
    if (request.method !== "POST") return refuse(response, 405, "This server takes only POST.");
    const message = parseObject(text);
    if (!message || nestsTooDeeply(message))
      return refuse(response, 400, "The body must be one JSON-RPC message.");
    this.used = true;
    const sent = delivery(response);
    const server = new Server(
      { name: "pawl", version: "1" },
      { capabilities: { tools: {} }, jsonSchemaValidator },
    );
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: this.tools().map(listed) }));
    server.setNotificationHandler(CancelledNotificationSchema, ({ params }) =>
      this.#onCancel.get(params.requestId ?? "")?.(),
    );
    server.setRequestHandler(CallToolRequestSchema, async ({ params: { name } }, { requestId }) => {
      // As it was written, since parsing and printing it again would turn `2.0` into `2`.
      const given = objectTextAt(objectTextAt(text, "params") ?? "{}", "arguments") ?? "{}";
      const { result, error } = await this.#call({ name, arguments: given }, requestId, sent);
      return { content: [{ type: "text", text: result }], isError: error };
    });
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    await transport.handleRequest(request, response, JSON.parse(text));
  }

  async #call(call: Call, id: RequestId, sent: Promise<boolean>): Promise<ToolAnswer> {
    const key = canonical([call.name, parseJson(call.arguments)]);
    const answer = this.undelivered.join(key, () => this.answer(call));
    let cancelled = false;
    let answered: ToolAnswer | undefined;
    this.#onCancel.set(id, () => {
      cancelled = true;
      // The answer may have been on its way, and the client will drop it. But a client may also say this
      // long after it had the answer, so a read is made afresh.
      if (answered?.write) this.undelivered.join(key, () => answer);
    });
    sent.then((arrived) => arrived && !cancelled && this.undelivered.forget(key, answer));
    answered = await answer;
    return answered;
  }
}
