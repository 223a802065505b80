import { createHash } from "node:crypto";

/** Names a model request by its whole body. The order of its top-level keys does not count. */
export function requestKey(body) {
  const entries = Object.entries(body).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash("sha256").update(JSON.stringify(entries)).digest("hex").slice(0, 16);
}
