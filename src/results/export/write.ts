import { randomBytes } from "node:crypto";
import { rmSync, statSync } from "node:fs";
import { mkdir, open, realpath, rename } from "node:fs/promises";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import { codeOf, InputError } from "../../core/errors.js";

/** Streams into a file, which appears whole or not at all. */
export async function writeWhole<T>(
  file: string,
  write: (out: Writable) => Promise<T>,
  flag = "--out",
): Promise<T> {
  let discard = (): void => {};
  try {
    const existing = statSync(file, { throwIfNoEntry: false });
    // A pipe or a device is written to, never replaced.
    if (existing && !existing.isFile()) return await write((await open(file, "w")).createWriteStream());
    const target = existing ? await realpath(file) : file;
    const partial = `${target}.${randomBytes(4).toString("hex")}.partial`;
    await mkdir(dirname(target), { recursive: true });
    const handle = await open(partial, "wx");
    discard = () => rmSync(partial, { force: true });
    process.once("exit", discard);
    const written = await write(handle.createWriteStream());
    await rename(partial, target);
    return written;
  } catch (error) {
    if (!/^E[A-Z]+$/.test(codeOf(error) ?? "") || !(error instanceof Error && "syscall" in error))
      throw error;
    throw new InputError(
      `Cannot write ${file} (${codeOf(error)}).\nGive ${flag} a file in a folder that is writable and has room.`,
    );
  } finally {
    process.off("exit", discard);
    discard();
  }
}
