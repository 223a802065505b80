import type { ApiName, ModelSettings } from "../../core/experiment.js";
import { anthropic } from "./anthropic.js";
import type { Api } from "./api.js";
import { chat } from "./chat.js";
import { responses } from "./responses.js";

const APIS: Record<ApiName, Api> = { chat, responses, anthropic };

export function apiOf({ api }: Pick<ModelSettings, "api">): Api {
  return APIS[api ?? "chat"];
}
