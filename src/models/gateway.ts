import type { CallHooks, Gateway, RelayedRequest } from "../core/chat.js";
import { type Experiment, type ModelSettings, ROLES, type Role } from "../core/experiment.js";
import { RULES_VERSION, rulesOf } from "../core/rules.js";
import { createScrubber } from "../core/secrets.js";
import { filledModels, secretsIn } from "../experiment/secret-variables.js";
import { createModelClient, type ModelClient } from "./client.js";
import { Limiter } from "./limiter.js";
import { settingsFor } from "./relayed.js";
import { wireForm } from "./wire.js";

export interface GatewayOptions {
  models: Experiment["models"];
  /** A role with no key sends none. */
  keys: Partial<Record<Role, string>>;
  /** How long, in waking time, a passing fault may last before the run holds. */
  outageSeconds: number;
  /** The version of the run's rules; by default, a new run's. */
  rules?: number;
  /** The roles whose model and parameters can no longer change, so that no way out names those. Default none. */
  replied?(): Promise<readonly Role[]>;
}

/** Each role gets a client of its own, which knows no other role's key. Roles on one endpoint share its limits. */
export function createGateway({
  models,
  keys,
  outageSeconds,
  rules = RULES_VERSION,
  replied = async () => [],
}: GatewayOptions): Gateway {
  const closing = new AbortController();
  const keyOf = (role: Role) => keys[role] ?? "";
  const written = Object.values(models).map(({ address, headers, params }) => ({ address, headers, params }));
  const secrets = rulesOf({ rules }).storesVariables ? secretsIn(written) : [];
  const scrub = createScrubber([...ROLES.map(keyOf), ...secrets]);
  const filled = filledModels({ models, rules });
  const limiters = new Map<string, Limiter>();
  const clients = new Map<string, ModelClient>();

  for (const role of ROLES) {
    const settings = filled[role];
    if (!settings) continue;
    const limiter = limiters.get(settings.baseUrl) ?? new Limiter();
    limiters.set(settings.baseUrl, limiter);
    limiter.restrict(settings.limits);
    clients.set(role, clientFor(role, settings, limiter));
  }

  function clientFor(role: Role, settings: ModelSettings, limiter = new Limiter()): ModelClient {
    const shared = { outageSeconds, rules: rulesOf({ rules }), scrub, closed: closing.signal };
    const sameKey = ROLES.filter((other) => keyOf(other) === keyOf(role));
    const caller = { role, settings, models: filled, sameKey };
    return createModelClient({ caller, replied, key: keyOf(role), limiter, ...shared });
  }

  /** An agent's further models and APIs each get a client, with the key and the limits of `agent.llm`. */
  async function relay(request: RelayedRequest, hooks: CallHooks) {
    const settings = await settingsFor(filled.target ?? missing("target"), request);
    closing.signal.throwIfAborted();
    const name = JSON.stringify([
      settings.model,
      settings.api,
      settings.sideRoute,
      settings.agentsOwn,
      settings.price,
    ]);
    const client = clients.get(name) ?? clientFor("target", settings, limiters.get(settings.baseUrl));
    clients.set(name, client);
    return client.relay(request, hooks);
  }

  return {
    prepare: async (role) => clients.get(role)?.prepare(),
    wire: (role, request) => wireForm(models[role] ?? missing(role), request),
    send: async (role, request, hooks) => (clients.get(role) ?? missing(role)).send(request, hooks),
    relay,
    async close() {
      closing.abort(new Error("The model gateway was closed."));
      await Promise.all([...clients.values()].map((client) => client.close()));
    },
  };
}

function missing(role: Role): never {
  throw new Error(`The experiment has no model for the ${role}.`);
}
