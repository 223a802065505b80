import type { ModelSettings } from "../../core/experiment.js";
import type { Api } from "./api.js";
import { chat } from "./chat.js";

export function apiOf(_settings: Pick<ModelSettings, "api">): Api {
  return chat;
}
