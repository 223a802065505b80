import type { ModelSettings, Role } from "../core/experiment.js";
import { HoldError } from "../core/hold.js";
import { ROLE_NAMES } from "../experiment/roles.js";
import type { Repair } from "./faults.js";

const RESUME = "pawl resume <run>";

function blockOf(role: Role): string {
  return ROLE_NAMES[role].block.join(".");
}

export function endpointName(role: Role, { baseUrl }: ModelSettings): string {
  return `${ROLE_NAMES[role].label}'s endpoint (${baseUrl})`;
}

export function endpointDown(role: Role, settings: ModelSettings, what: string): HoldError {
  return new HoldError({
    cause: "endpoint_down",
    scope: "run",
    message: `The ${endpointName(role, settings)} ${what}`,
    wayOut: `When it is back: ${RESUME}\nTo use another: ${RESUME} --${blockOf(role)}.base_url URL`,
  });
}

/** A content filter objects to one conversation, so the others go on. */
export function endpointRefused(
  role: Role,
  settings: ModelSettings,
  repair: Repair,
  said: string,
): HoldError {
  return new HoldError({
    cause: "endpoint_refused",
    scope: repair === "content" && role !== "optimiser" ? "episode" : "run",
    message: `The ${endpointName(role, settings)} refused a request for ${settings.model}: ${said}`,
    wayOut: wayOut(role, settings, repair, said),
  });
}

function wayOut(role: Role, settings: ModelSettings, repair: Repair, said: string): string {
  const block = blockOf(role);
  const giving = (key: string, value: string) => `${RESUME} --${block}.${key} ${value}`;
  switch (repair) {
    case "key":
      return `${keyAdvice(block, settings)}, then: ${RESUME}\nOr give it as a flag: ${giving("api_key", "KEY")}`;
    case "quota":
      return `Add credit to the account behind ${block}.api_key, then: ${RESUME}\nTo use another key: ${giving("api_key", "KEY")}`;
    case "model":
      return `Check ${block}.model_name, and ${block}.base_url, which usually ends in /v1. Then: ${giving("model_name", "NAME")}\nOr: ${giving("base_url", "URL")}`;
    case "address":
      return `Check ${block}.base_url and any proxy. Pawl follows no redirect, since it would carry the key. Then: ${giving("base_url", "URL")}`;
    case "certificate":
      return `If the endpoint has a private certificate, set NODE_EXTRA_CA_CERTS, then: ${RESUME}\nIf it serves plain HTTP: ${giving("base_url", "URL")}`;
    case "content": {
      const without =
        role === "optimiser"
          ? `To finish with the best so far: ${RESUME} --finish`
          : "To leave this episode unscored: pawl resolve <run> --episode <episode> --unscored --reason TEXT";
      return `Use an endpoint without that content filter: ${giving("base_url", "URL")}\n${without}`;
    }
    case "request": {
      const key = parameterNamed(said, settings);
      return key === undefined
        ? `Check ${block} against what the endpoint said. Then: ${giving("KEY", "VALUE")}`
        : `Change ${block}.${key}: ${giving(key, "VALUE")}\nTo send none: ${giving(key, '""')}`;
    }
  }
}

function keyAdvice(block: string, { key }: ModelSettings): string {
  if (key.kind === "env")
    return `Set ${key.name}, which gives ${block}.api_key, to a key that may use this model`;
  if (key.kind === "file") return `Set ${block}.api_key in ${key.path} to a key that may use this model`;
  return `Check ${block}.api_key`;
}

/** The role's parameter that the endpoint's words name first. */
function parameterNamed(said: string, { params }: ModelSettings): string | undefined {
  const words = said
    .split(/\W+/)
    .map((word) => (word === "max_completion_tokens" && !(word in params) ? "max_tokens" : word));
  return words.find((word) => Object.hasOwn(params, word));
}
