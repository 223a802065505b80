import { join, resolve } from "node:path";
import { outputFolder } from "../results/finish.js";
import { reportHtml } from "../results/html/report-file.js";
import { withStore } from "../store/open.js";
import { getRun } from "../store/runs.js";
import { writePage } from "./write-page.js";

/** Writes the report of a run as it stands, and prints the file's path. */
export function report(id: string, options: { out?: string }): Promise<void> {
  return withStore(async (store) => {
    const run = await getRun(store, id);
    await writePage(resolve(options.out ?? join(outputFolder(run), "report.html")), () =>
      reportHtml(store, id),
    );
  });
}
