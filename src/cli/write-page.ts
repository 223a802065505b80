import { mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { InputError, messageOf } from "../core/errors.js";
import { print } from "../core/terminal.js";

const ADVICE = "Name another file with --out, as in --out report.html.";

/** Writes what `make` gives to the file of an `--out`, and prints its path. */
export async function writePage(file: string, make: () => Promise<string>): Promise<void> {
  // An atomic write renames over its target, which must not happen to a device.
  const found = await stat(file).catch(() => null);
  if (found && !found.isFile()) throw new InputError(`${file} is not a file.\n${ADVICE}`);
  const page = await make();
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, page);
  } catch (error) {
    throw new InputError(`Cannot write ${file}: ${messageOf(error)}\n${ADVICE}`);
  }
  print(file);
}
