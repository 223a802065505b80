/** Finds JSON inside other text without printing it again, which would turn `2.0` into `2`. */

/** Where the string, object or list that opens at `start` ends; null when it is never closed. */
export function endOfValue(text: string, start: number): number | null {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (quoted && char === "\\") at++;
    else if (char === '"') quoted = !quoted;
    else if (!quoted && (char === "{" || char === "[")) depth++;
    else if (!quoted && (char === "}" || char === "]")) depth--;
    if (!quoted && depth === 0) return at + 1;
  }
  return null;
}

/** Null when the text is not JSON, or is JSON for something other than an object. */
export function parseObject(text: string): Record<string, unknown> | null {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The text of the object that `key` holds in `json`, a valid JSON object. Of two such keys the last counts. */
export function objectTextAt(json: string, key: string): string | null {
  let found: string | null = null;
  let lastString = '""';
  for (let at = 1; at < json.length; at++) {
    const char = json[at];
    if (char !== '"' && char !== "{" && char !== "[") continue;
    const value = json.slice(at, endOfValue(json, at) ?? json.length);
    if (char === '"') lastString = value;
    else if (char === "{" && JSON.parse(lastString) === key) found = value;
    at += value.length - 1;
  }
  return found;
}
