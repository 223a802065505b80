import type { ApiName, Price, Role } from "./experiment.js";

/** `arguments` is the model's raw JSON text: parsing and printing it again would turn `2.0` into `2`. */
export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
}

export interface ToolSchema {
  type: "function";
  function: { name: string; description?: string; parameters?: Record<string, unknown> };
}

export interface WireToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export type ChatMessage =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string | null; tool_calls?: WireToolCall[]; passBack?: string }
  | { role: "tool"; content: string; tool_call_id: string };

/** A chat request without the role's model and parameters, which the gateway adds. */
export interface ChatRequest {
  messages: ChatMessage[];
  tools?: ToolSchema[];
  seed?: number;
  /** On Chat Completions, the body is the one that `tau2 run` would send, to the byte. */
  form?: "tau2";
}

export type Route =
  ApiName | "/embeddings" | "/moderations" | "/messages/count_tokens" | "/responses/input_tokens";

export interface HttpAnswer {
  status: number;
  body: string;
}

/** A request that an agent wrote itself. */
export interface RelayedRequest {
  /** Absent under the older rules, which send everything to `agent.llm` and show the agent no error. */
  route?: Route;
  /** It holds the candidate or offers tools, so `agent.llm` serves it unless its model is `listed`. */
  isMain?: boolean;
  /** What `agent.models` says of the model that it names. */
  listed?: { model: string; price: Price | null };
  body: Record<string, unknown>;
  headers: Record<string, string>;
  /** The trial's. */
  seed?: number;
}

export interface Tokens {
  prompt: number;
  completion: number;
  /** The parts of `prompt` that were read from the provider's cache, and written to it. */
  cached: number;
  cacheWrite?: number;
  /** The part of `cacheWrite` that is kept for an hour, at a higher price. */
  cacheWriteHour?: number;
}

export interface Billed {
  /** Null when the endpoint did not say. */
  tokens: Tokens | null;
  /** Null when the tokens or the price are unknown. */
  costUsd: number | null;
  /** How much more the call would have cost with no cache. A write costs extra, so this can be negative. */
  cacheSavedUsd?: number;
}

export interface Reply extends Billed {
  kind: "reply";
  /** The content without its reasoning; empty when there was none. */
  text: string;
  /** Beside its calls it had an empty text, where other endpoints give none. */
  hasEmptyText?: true;
  reasoning: string | null;
  calls: ToolCall[];
  /** Why a call in the reply cannot be run, in words for the model. Then nothing of the reply may be used. */
  badCall?: string;
  /** The reasoning and signatures that this model wants back with its turn, as JSON in its API's form. */
  passBack?: string;
  /** `length` for a reply that was cut off at `max_tokens`, whatever its API calls that. */
  finishReason: string | null;
  /** The endpoint declared itself scripted, with `SCRIPTED_FINGERPRINT`. */
  scripted: boolean;
  /** For a relayed request: the provider's whole reply, as JSON. */
  body?: string;
}

/** What a journal keeps of a model call. An overflow is an answer: asking again would not change it. */
export type Answer = (Reply | { kind: "overflow"; message: string; billed?: Billed }) & {
  /** For a relayed request: the provider's error, which the agent gets in place of a reply. */
  error?: HttpAnswer;
};

/** A reply's text as its endpoint gave it: null if there was none. */
export function textOf({ text, hasEmptyText }: Pick<Reply, "text" | "hasEmptyText">): string | null {
  return hasEmptyText ? text : text || null;
}

/** Null for a request that was refused, which costs nothing. */
export function billOf(answer: Answer): Billed | null {
  return answer.kind === "reply" ? answer : (answer.billed ?? null);
}

/** The `system_fingerprint` by which a scripted endpoint marks its replies, and so the result. */
export const SCRIPTED_FINGERPRINT = "pawl-scripted";

/** One journalled model call. */
export type Ask = (role: Role, request: ChatRequest) => Promise<Answer>;

export interface Estimate {
  tokens: number;
  usd: number;
}

/** The caller's part in one call. An error thrown here ends the call and passes through unchanged. */
export interface CallHooks {
  /** Ends any wait with the signal's reason. A request in flight is left to finish. */
  signal: AbortSignal;
  /** Runs just before each send. */
  reserve(estimate: Estimate): Promise<void>;
  /** The last send is known to have cost nothing: it was refused, or never connected. */
  refund(): Promise<void>;
  retrying(cause: string): Promise<void>;
  /** The request is kept back, by a limit or until its next try. */
  waiting?(): void;
  /** Pawl changed the role's requests in this way, which the result has to show. */
  changed?(change: string): Promise<void>;
  /** No candidate or conversation has made this request long, so an overflow is a wrong setting and holds. */
  mustFit?: boolean;
}

/** The one way to every model. It retries passing faults, and throws `HoldError` for lasting ones. */
export interface Gateway {
  /** Loads what the role's first request would have to wait for. */
  prepare(role: Role): Promise<unknown>;
  /** The request in its wire form, without endpoint or key: what a journal digests. */
  wire(role: Role, request: ChatRequest): string;
  /** `ms` is the waking time of the send that was answered, without any wait before it. */
  send(role: Role, request: ChatRequest, hooks: CallHooks): Promise<{ answer: Answer; ms: number }>;
  /** As `send`, for a request that the Target wrote itself. */
  relay(request: RelayedRequest, hooks: CallHooks): Promise<{ answer: Answer; ms: number }>;
  close(): Promise<void>;
}
