// Settings that may hold a secret. Their `${VAR}` is stored as written, and read only where it is used.
import { hideSecrets, type Scrub } from "../core/secrets.js";
import { expand as expandVariables } from "./variables.js";

/** Scrubbing every short value, such as `1` or `true`, would ruin the answers. */
const SHORTEST = 8;
const SHORTEST_IF_NAMED_AS_KEY = 4;
export const NAMED_AS_KEY = /key|token|secret|pass|auth|cookie|credential/i;

/** Replaces `${VAR}` and `${VAR:-default}` from the environment. */
export function expand(text: string): string {
  return expandVariables(text, process.env).text;
}

export function isPlainUrl(url: string): boolean {
  return /^https?:\/\/[^/@]+(\/|$)/i.test(url) && URL.canParse(url);
}

export function expandAll(block: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(block).map(([name, value]) => [name, expand(value)]));
}

/** The variables that this text needs, and that are unset or empty. */
export function unsetVariables(text: string): string[] {
  const filledIn = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value));
  return expandVariables(text, filledIn).unset;
}

/** Hides the values of these `env` and `headers` blocks. */
export function scrubberFor(blocks: readonly Record<string, string>[]): Scrub {
  const secrets = blocks.flatMap(Object.entries).flatMap(([name, given]: [string, string]) => {
    const value = expand(given).trim();
    const variables = expandVariables(given, process.env).values;
    const credential =
      /^(?:bearer|basic|token)\s+(.+)/i.exec(value)?.[1] ?? /:\/\/[^/:]*:([^/]+)@/.exec(value)?.[1];
    const shortest = NAMED_AS_KEY.test(name) ? SHORTEST_IF_NAMED_AS_KEY : SHORTEST;
    return [value, ...variables, credential ?? ""].filter((part) => part.length >= shortest);
  });
  return hideSecrets(secrets, "[hidden]");
}
