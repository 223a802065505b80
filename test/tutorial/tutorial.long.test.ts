// Follows docs/tutorial.md in one shell. Its `sh` blocks are run, and its other blocks must be true.
import { execFile } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { ROOT, Sandbox } from "../support/pawl.js";

const NEXT_BLOCK = "--- next block ---";

/** A folder that is to the page's commands what a clone is: the example, the packages, and `npx pawl`. */
function layOutClone(folder: string): void {
  cpSync(join(ROOT, "config"), join(folder, "config"), { recursive: true });
  const manifest = { name: "pawl", version: "0.0.0", type: "module", bin: "bin/pawl.js" };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  for (const name of ["bin", "node_modules"]) symlinkSync(join(ROOT, name), join(folder, name));
}

/** White space may differ, and `…` stands for any text. */
function patternOf(line: string): RegExp {
  const escaped = line.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^ *${escaped.replace(/ +/g, " +").replaceAll("…", ".*")}$`, "m");
}

test("the tutorial's commands work with no key, and print what it shows", {
  timeout: 1_500_000,
}, async () => {
  const box = new Sandbox({ OPENAI_API_KEY: undefined });
  onTestFinished(() => box.close());
  layOutClone(box.folder);
  const page = readFileSync(join(ROOT, "docs", "tutorial.md"), "utf8");
  const blocks = [...page.matchAll(/^```(\w+)\n(.*?)\n```$/gms)].map(([, kind, text = ""]) => ({
    kind,
    text,
  }));
  const commands = blocks.filter(({ kind }) => kind === "sh").map(({ text }) => text);

  // Before each block, the files are copied aside, since the page quotes a draft and then deletes it.
  const script = commands.map((text) => `cat *.yaml tasks/* >> "$SEEN" 2> /dev/null || true\n${text}`);
  const { stdout } = await promisify(execFile)(
    "bash",
    ["-c", `exec 2>&1; trap 'echo "failed with $?"' ERR\n${script.join(`\necho "${NEXT_BLOCK}"\n`)}`],
    {
      cwd: box.folder,
      env: box.environment({
        SEEN: join(box.folder, "seen"),
        REFUND_DESK_LEDGER: join(box.folder, "ledger.db"),
        npm_config_cache: join(box.folder, "npm"),
        npm_config_offline: "true",
      }),
    },
  );
  expect(stdout.match(/^failed with .*/gm), stdout).toEqual(["failed with 4"]);

  const outputs = stdout.split(NEXT_BLOCK);
  const files = readFileSync(join(box.folder, "seen"), "utf8");
  let output = "";
  for (const { kind, text } of blocks) {
    if (kind === "sh") output = outputs.shift() ?? "";
    else
      for (const line of text.split("\n"))
        expect.soft(kind === "yaml" ? files : output).toMatch(patternOf(line));
  }
  expect(readFileSync(join(box.folder, "shop", "gate.md"), "utf8")).toContain("worse than in the baseline");
});
