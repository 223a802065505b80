import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { digest } from "../../core/digest.js";
import { codeOf, InputError, messageOf } from "../../core/errors.js";
import { HoldError } from "../../core/hold.js";

export interface DataFile {
  /** Its path in the benchmark's own repository, which is the same on every host. */
  name: string;
  path: string;
  publishedBlob: string;
}

/** The id that git gives a file with this content. */
export function blobId(content: Uint8Array): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}

/** A file as Python reads it. Git on Windows writes CRLF, which changes nothing that an episode sees. */
export function contentOf(path: string): Buffer {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new InputError(`${path} cannot be read (${codeOf(error) ?? messageOf(error)}).`);
  }
  return bytes.includes("\r\n")
    ? Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")
    : bytes;
}

export function isPublished(file: DataFile, content = contentOf(file.path)): boolean {
  return blobId(content) === file.publishedBlob;
}

export interface Fingerprint {
  digests: Record<string, string>;
  modified: string[];
  /** Holds the run if a file is no longer what it was. It reads only files whose size or times moved. */
  check(): void;
}

export function fingerprint(files: readonly DataFile[]): Fingerprint {
  const seen = files.map((file) => {
    const stamp = stampOf(file.path);
    const content = contentOf(file.path);
    return { ...file, stamp, digest: digest(content), published: isPublished(file, content) };
  });
  return {
    digests: Object.fromEntries(seen.map((file) => [file.name, file.digest])),
    modified: seen.filter((file) => !file.published).map((file) => file.name),
    check() {
      for (const file of seen) {
        const stamp = stampOf(file.path);
        if (stamp === file.stamp) continue;
        if (stamp === null || digest(contentOf(file.path)) !== file.digest) {
          throw new HoldError({
            cause: "data_changed",
            scope: "run",
            message: `${file.path} has ${stamp === null ? "gone" : "changed"} since the run loaded it.`,
            wayOut:
              "Put the file back as it was and run `pawl resume <run>`, or start a new run on the new data.",
          });
        }
        file.stamp = stamp;
      }
    },
  };
}

function stampOf(path: string): string | null {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : null;
}
