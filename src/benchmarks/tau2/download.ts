import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { EnvHttpProxyAgent, fetch } from "undici";
import writeFileAtomic from "write-file-atomic";
import { messageOf, SetupError } from "../../core/errors.js";
import { blobId, isPublished } from "../python/data-files.js";
import type { Tau2File } from "./locate.js";
import { COMMIT } from "./published.js";

const UPSTREAM = `https://raw.githubusercontent.com/sierra-research/tau2-bench/${COMMIT}/data`;
const SILENCE_MS = 60_000;
const OTHER_WAYS =
  "To work offline, set TAU2_DATA_DIR to the data folder of a τ²-bench v1.0.1 checkout, " +
  "or benchmark.data_path to a domain's folder in it.";

/** Fetches the cache's files that are missing or damaged. Each is written whole, and only once it is checked. */
export async function downloadMissing(
  files: readonly Tau2File[],
  log: (line: string) => void,
): Promise<void> {
  const wanted = files.filter((file) => file.downloaded && !(existsSync(file.path) && isPublished(file)));
  if (wanted.length === 0) return;
  const base = (process.env.PAWL_TAU2_DATA_URL || UPSTREAM).replace(/\/+$/, "");
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS });
  try {
    for (const [index, file] of wanted.entries()) {
      log(`Downloading τ²-bench v1.0.1's data, ${index + 1} of ${wanted.length}: ${file.name}`);
      const content = await get(`${base}/${file.name}`, dispatcher);
      if (blobId(content) !== file.publishedBlob) {
        throw new SetupError(
          `${base}/${file.name} is not the published file, so it was not kept. A proxy may have answered in its place.\n${OTHER_WAYS}`,
        );
      }
      await mkdir(dirname(file.path), { recursive: true });
      await writeFileAtomic(file.path, content);
    }
  } finally {
    await dispatcher.destroy();
  }
}

async function get(url: string, dispatcher: EnvHttpProxyAgent): Promise<Buffer> {
  let cause: string;
  try {
    const response = await fetch(url, { dispatcher });
    if (response.ok) return Buffer.from(await response.arrayBuffer());
    cause = `the server answered ${response.status}`;
  } catch (error) {
    const reason = messageOf(error instanceof Error && error.cause ? error.cause : error);
    cause = `this machine seems to be offline${reason && ` (${reason})`}`;
  }
  throw new SetupError(`Could not download ${url}: ${cause}.\n${OTHER_WAYS}`);
}
