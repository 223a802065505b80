// Peak memory of `pawl tasks import` on 1,000 and on 10,000 logs, with a scripted model: npm run bench:import
import { execFile } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { refundDeskDemo } from "../dist/cli/demo/refund-desk.js";
import { packagePath } from "../dist/core/paths.js";

const CASES = 100;
const REPORT_PEAK =
  "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";

/** About 6 kB. Logs of one case differ in a word, so they are merged. */
function log(number) {
  const words = (from) =>
    Array.from({ length: 400 }, (_, at) => `w${(number % CASES) * 1000 + from + at}`).join(" ");
  const messages = [
    { role: "user", content: words(0) },
    { role: "assistant", content: `Hello. ${words(400)} n${number}` },
  ];
  return JSON.stringify({ messages });
}

async function measure(logs, format) {
  const folder = mkdtempSync(join(tmpdir(), "pawl-import-"));
  const { config, close } = await refundDeskDemo.start(folder, () => {});
  const file = join(folder, `logs.${format}`);
  for (let number = 0; number < logs; number++)
    appendFileSync(file, format === "json" ? `${number ? "," : "["}${log(number)}` : `${log(number)}\n`);
  if (format === "json") appendFileSync(file, "]");
  const facts = packagePath("config", "refund-desk", "log-facts.yaml");
  const command = ["tasks", "import", file, "--config", config, "--facts", facts, "--json"];
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ["--import", REPORT_PEAK, packagePath("bin", "pawl.js"), ...command],
    { env: { ...process.env, PAWL_HOME: folder } },
  );
  const { drafts, merged } = JSON.parse(stdout);
  const row = { format, logs, fileMb: Math.round(statSync(file).size / 1e6), drafts: drafts.length, merged };
  await close();
  rmSync(folder, { recursive: true });
  return { ...row, peakMb: Math.round(Number(stderr.trim().split("\n").at(-1)) / 1024) };
}

const rows = [];
for (const format of ["jsonl", "json"])
  for (const logs of [1_000, 10_000]) rows.push(await measure(logs, format));
console.table(rows);
