function shown(value: unknown): string {
  const text = JSON.stringify(value) ?? "absent";
  return text.length > 80 ? `${text.slice(0, 80)}…` : text;
}

function isBranch(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export interface Difference {
  path: string;
  stated: string;
  found: string;
}

/** The first place at which two JSON values differ; null if they are equal. */
export function firstDifference(stated: unknown, found: unknown, path = ""): Difference | null {
  if (!isBranch(stated) || !isBranch(found) || Array.isArray(stated) !== Array.isArray(found)) {
    return stated === found ? null : { path, stated: shown(stated), found: shown(found) };
  }
  const own = (branch: Record<string, unknown>, key: string) =>
    Object.hasOwn(branch, key) ? branch[key] : undefined;
  for (const key of new Set([...Object.keys(stated), ...Object.keys(found)])) {
    const difference = firstDifference(own(stated, key), own(found, key), path ? `${path}.${key}` : key);
    if (difference) return difference;
  }
  return null;
}
