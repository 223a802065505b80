import type { ChatRequest } from "../core/chat.js";
import type { ModelSettings } from "../core/experiment.js";

type Model = Pick<ModelSettings, "model" | "params">;

import { type Dialect, messagesIn, PLAIN } from "./dialect.js";

const OURS = new Set(["messages", "tools", "stream", "stream_options"]);
const ONLY_WITH_TOOLS = new Set(["tool_choice", "parallel_tool_calls"]);

/** A journal digests a request and the gateway then sends it. Most of it is one long prompt: print it once. */
const printed = new WeakMap<ChatRequest, string>();

/** A request's body, which holds no endpoint and no key. A request must not change once it has been here. */
export function wireForm(settings: Model, request: ChatRequest, dialect = PLAIN): string {
  const messages = messagesIn(dialect, request.messages);
  const isPlain = messages === request.messages;
  let conversation = isPlain ? printed.get(request) : undefined;
  if (conversation === undefined) {
    // Endpoints refuse an empty list of tools.
    const tools = request.tools?.length ? request.tools : undefined;
    conversation = JSON.stringify({ messages, tools }).slice(1);
    if (isPlain) printed.set(request, conversation);
  }
  return `${JSON.stringify(parameters(settings, request, dialect)).slice(0, -1)},${conversation}`;
}

function parameters({ model, params }: Model, request: ChatRequest, dialect: Dialect) {
  // As upstream does, a trial's seed replaces the role's own. `seed: null` sends none.
  const seed = dialect.noSeed || params.seed === null ? undefined : (request.seed ?? params.seed);
  const given = Object.entries({ ...params, model, seed })
    .filter(([key]) => !OURS.has(key) && (request.tools?.length || !ONLY_WITH_TOOLS.has(key)))
    .map(
      ([key, value]) =>
        [key === "max_tokens" && dialect.maxCompletionTokens ? "max_completion_tokens" : key, value] as const,
    );
  // Sorted, so that the order of the keys in a file is no part of a digest.
  return Object.fromEntries(given.sort(([a], [b]) => (a < b ? -1 : 1)));
}
