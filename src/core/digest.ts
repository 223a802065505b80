import { hash } from "node:crypto";

/** SHA-256 in hex: the digest of requests, journals, transcripts and data files. */
export function digest(content: string | Uint8Array): string {
  return hash("sha256", content);
}
