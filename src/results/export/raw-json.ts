// JavaScript prints `2.0` as `2`, which τ² scores differently. So what came as JSON text stays that text.

export class RawJson {
  constructor(readonly text: string) {}
}

/** As `JSON.stringify`, with each `RawJson` put in as it is. */
export function stringifyRaw(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyRaw).join()}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  const members = Object.entries(value).map(
    ([key, inner]) => `${JSON.stringify(key)}:${stringifyRaw(inner)}`,
  );
  return `{${members.join()}}`;
}

/** The text of each object in a valid JSON array of objects. */
export function objectsIn(array: string): string[] {
  const objects: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of array.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === "{" && depth++ === 0) start = index;
    else if (token === "}" && --depth === 0) objects.push(array.slice(start, index + 1));
  }
  return objects;
}
