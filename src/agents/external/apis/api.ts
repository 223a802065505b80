import type { JsonObject } from "../../../core/json.js";

/** One server-sent event. */
export interface StreamEvent {
  event?: string;
  data: JsonObject | "[DONE]";
}

/** What `model_url` must know of an API in order to serve it. */
export interface ServedApi {
  /** How a request's path ends. */
  path: string;
  /** The tool results that a request gives the model, by call id. */
  toolResults(request: JsonObject): [id: string, result: string][];
  /** A whole reply, as the stream that would have carried it. */
  stream(reply: JsonObject, request: JsonObject): StreamEvent[];
}
