import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serverCommand } from "../../src/control/temporal/dev-server.js";

const hasLoader =
  process.platform === "linux" && readFileSync("/proc/self/maps", "utf8").includes("/ld-linux");

test.runIf(hasLoader)(
  "a program that names a loader runs, and its own file is not its process's",
  async () => {
    const [program, ...args] = await serverCommand("/bin/readlink");
    const own = execFileSync(program, [...args, "/proc/self/exe"], { encoding: "utf8" }).trim();
    expect(own).toBe(realpathSync(program));
    expect(own).not.toContain("readlink");
  },
);

test("a script, a static program and a missing file are run as they are", async () => {
  const folder = mkdtempSync(join(tmpdir(), "pawl-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "script"), "#!/bin/sh\n# /lib64/ld-linux-x86-64.so.2\0");
  writeFileSync(join(folder, "static"), "\x7fELF".padEnd(5_000, "\0"));
  for (const name of ["script", "static", "missing"])
    expect(await serverCommand(join(folder, name))).toEqual([join(folder, name)]);
});
