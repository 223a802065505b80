import { type Experiment, type ModelSettings, ROLES } from "../core/experiment.js";
import { ROLE_NAMES } from "./roles.js";

/** The models that lose something on another API. A `base_url` of the user's own (null) may be a proxy to their maker. */
const BEST_APIS = [
  {
    api: "anthropic",
    model: /(^|[/.])claude-/,
    providers: ["anthropic", "openrouter", null],
    gain: "Pawl then sets up its prompt cache and sends its thinking back",
  },
  {
    api: "responses",
    model: /(^|\/)(gpt-([5-9]|\d\d\b)|o\d)/,
    providers: ["openai", "azure", null],
    gain: "it then keeps its reasoning between turns, and GPT-5.4 and later refuse tools with reasoning on chat",
  },
];

export function bestApiFor({ model, provider }: ModelSettings) {
  return BEST_APIS.find((best) => best.model.test(model) && best.providers.includes(provider));
}

/** A sentence for each role whose model would do better, or cost less, on another API. */
export function apiAdvice(models: Experiment["models"]): string[] {
  return ROLES.flatMap((role) => {
    const settings = models[role];
    const best = settings && bestApiFor(settings);
    if (!best || best.api === settings.api) return [];
    const where = settings.provider === null ? ", if the endpoint has that API" : "";
    return `For ${settings.model}, set ${ROLE_NAMES[role].block.join(".")}.api: ${best.api}${where}: ${best.gain}.`;
  });
}
