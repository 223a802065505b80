export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON with its keys in order, so that equal values are equal text. */
export function canonical(value: unknown): string {
  const ordered = (_: string, inner: unknown): unknown =>
    isFields(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  return JSON.stringify(value ?? null, ordered);
}

/** The value at a dotted path such as `orders.0.id`, or undefined. */
export function valueAt(root: unknown, path: string): unknown {
  return path.split(".").reduce<unknown>((value, step) => {
    const has = typeof value === "object" && value !== null && Object.hasOwn(value, step);
    return has ? Reflect.get(value, step) : undefined;
  }, root);
}

export function without(fields: Fields, names: readonly (string | undefined)[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}

/** A value as evidence and messages quote it. */
export function quoted(value: unknown, longest = 400): string {
  const text = value === undefined ? "absent" : JSON.stringify(value);
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

/** Every value within a value, itself included, with its path. */
export function* walk(value: unknown, path: PropertyKey[] = []): Generator<[unknown, PropertyKey[]]> {
  yield [value, path];
  const entries = Array.isArray(value) ? value.entries() : isFields(value) ? Object.entries(value) : [];
  for (const [key, inner] of entries) yield* walk(inner, [...path, key]);
}
