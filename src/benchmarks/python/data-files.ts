import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { awakeMs } from "../../core/clock.js";
import { digest } from "../../core/digest.js";
import { codeOf, InputError, messageOf } from "../../core/errors.js";
import { HoldError } from "../../core/hold.js";

/** Looking at each of a folder's hundreds of files would take longer than an episode. */
const FOLDER_CHECK_MS = 1_000;

export interface DataFile {
  /** Its path in the benchmark's own repository, which is the same on every host. */
  name: string;
  path: string;
  publishedBlob: string;
  /** Makes it a folder, whose content is the list of the files in it with this ending, and their blob ids. */
  extension?: string;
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

/** The files of a folder with this ending, at any depth, by their paths from it. */
export function filesIn(folder: string, extension: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(extension))
    .map((name) => name.replaceAll(sep, "/"))
    .sort();
}

function read({ path, extension }: DataFile): Buffer {
  if (!extension) return contentOf(path);
  const lines = filesIn(path, extension).map((name) => `${blobId(contentOf(join(path, name)))} ${name}\n`);
  return Buffer.from(lines.join(""));
}

export function isPublished(file: DataFile, content = read(file)): boolean {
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
    const stamp = stampOf(file);
    const content = read(file);
    return { ...file, stamp, digest: digest(content), published: isPublished(file, content) };
  });
  let foldersCheckedAt = awakeMs();
  return {
    digests: Object.fromEntries(seen.map((file) => [file.name, file.digest])),
    modified: seen.filter((file) => !file.published).map((file) => file.name),
    check() {
      const withFolders = awakeMs() - foldersCheckedAt > FOLDER_CHECK_MS;
      if (withFolders) foldersCheckedAt = awakeMs();
      for (const file of seen.filter(({ extension }) => withFolders || !extension)) {
        const stamp = stampOf(file);
        if (stamp === file.stamp) continue;
        if (stamp === null || digest(read(file)) !== file.digest) {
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

function stampOf({ path, extension }: Pick<DataFile, "path" | "extension">): string | null {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (!extension) return `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  return filesIn(path, extension)
    .map((name) => `${name} ${stampOf({ path: join(path, name) })}`)
    .join();
}
