import { mkdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { InputError, messageOf } from "../core/errors.js";
import { print } from "../core/terminal.js";
import { outputFolder } from "../results/finish.js";
import { reportHtml } from "../results/html/report-file.js";
import { withStore } from "../store/open.js";
import { getRun } from "../store/runs.js";

const ADVICE = "Name another file with --out, as in --out report.html.";

/** Writes the report of a run as it stands, and prints the file's path. */
export function report(id: string, options: { out?: string }): Promise<void> {
  return withStore(async (store) => {
    const run = await getRun(store, id);
    const file = resolve(options.out ?? join(outputFolder(run), "report.html"));
    // An atomic write renames over its target, which must not happen to a device.
    const found = await stat(file).catch(() => null);
    if (found && !found.isFile()) throw new InputError(`${file} is not a file.\n${ADVICE}`);
    const page = await reportHtml(store, id);
    try {
      await mkdir(dirname(file), { recursive: true });
      await writeFileAtomic(file, page);
    } catch (error) {
      throw new InputError(`Cannot write ${file}: ${messageOf(error)}\n${ADVICE}`);
    }
    print(file);
  });
}
