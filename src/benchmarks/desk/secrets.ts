import { InputError } from "../../core/errors.js";
import { hideSecrets, type Scrub } from "../../core/secrets.js";
import { dotted, type KeyPath } from "../../experiment/schema-problems.js";
import { expand as expandVariables } from "../../experiment/variables.js";
import { placeOf, type Settings, serversOf } from "./desk-schema.js";
import { walk } from "./values.js";

/** Scrubbing every short value, such as `1` or `true`, would ruin the answers. */
const SHORTEST = 8;
const SHORTEST_IF_NAMED_AS_KEY = 4;
const NAMED_AS_KEY = /key|token|secret|pass|auth|cookie|credential/i;

/** Replaces `${VAR}` and `${VAR:-default}` from the environment. */
export function expand(text: string): string {
  return expandVariables(text, process.env).text;
}

export function isPlainUrl(url: string): boolean {
  return /^https?:\/\/[^/@]+(\/|$)/i.test(url) && URL.canParse(url);
}

/** Refuses variables that are not set, before anything is started with a blank in their place. */
export function checkVariables(settings: Settings, where: (path: KeyPath) => string): void {
  const { server, other_servers, commands, world } = settings;
  const filledIn = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value));
  const problems = [...walk({ server, other_servers, commands, world: { value: world.value } })].flatMap(
    ([value, path]) =>
      (typeof value === "string" ? expandVariables(value, filledIn).unset : []).map(
        (name) => `${where(path)}  ${dotted(path)} needs ${name}, which is not set.\nSet that variable.`,
      ),
  );
  for (const [path, url] of Object.entries(serversOf(settings)).map(
    ([name, { url }]) => [placeOf(name), url] as const,
  )) {
    if (url === undefined || problems.length > 0 || isPlainUrl(expand(url))) continue;
    problems.push(
      `${where([...path, "url"])}  ${dotted(path)}.url must start with http:// or https://, and hold no password.\nPut credentials under headers.`,
    );
  }
  if (problems.length > 0) throw new InputError(problems);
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
