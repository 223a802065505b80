import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { spawnWatched, stopChild } from "../../src/core/child-watchdog.js";
import { isAlive } from "../../src/core/processes.js";
import { ROOT, until } from "../support/pawl.js";

const env = { PATH: process.env.PATH };
/** Ignores SIGTERM and the end of its input, and prints its own id and its child's. */
const STUBBORN = ["-c", 'trap "" TERM; sleep 600 & echo $$ $!; wait'];

async function pidsFrom(stream: NodeJS.ReadableStream): Promise<number[]> {
  const pids = String(await once(stream, "data"))
    .trim()
    .split(" ")
    .map(Number);
  expect(pids.map(isAlive)).toEqual([true, true]);
  return pids;
}

const ended = (pids: number[]) => until("the processes to end", () => !pids.some(isAlive), 20_000);

describe.skipIf(process.platform === "win32")("a watched child", () => {
  test.each([false, true])(
    "ends with its children when its parent is killed (graceful: %s)",
    async (graceful) => {
      const program = `import { spawnWatched } from ${JSON.stringify(join(ROOT, "dist/core/child-watchdog.js"))};
      spawnWatched("sh", ...${JSON.stringify([STUBBORN, { env, graceful }])}).stdout.pipe(process.stdout);`;
      const parent = spawn(process.execPath, ["--input-type=module", "-e", program]);
      const pids = await pidsFrom(parent.stdout);
      parent.kill("SIGKILL");
      await ended(pids);
    },
  );

  test("is stopped even if it ignores SIGTERM", async () => {
    const child = spawnWatched("sh", STUBBORN, { env });
    const pids = await pidsFrom(child.stdout);
    await stopChild(child);
    await ended(pids);
  });

  test("takes its children with it when it exits", async () => {
    const child = spawnWatched("sh", ["-c", "sleep 600 & echo $$ $!; read line"], { env });
    const pids = await pidsFrom(child.stdout);
    child.stdin.end();
    await ended(pids);
  });

  test("gets its arguments and variables as they were given, and keeps its exit status", async () => {
    const given = ["$HOME `id`; *", "", "a b"];
    const print =
      "console.log(JSON.stringify([process.argv.slice(1), process.env['a.b-c']])); process.exitCode = 7";
    const child = spawnWatched(process.execPath, ["-e", print, ...given], { env: { "a.b-c": '"$x" y' } });
    const [printed, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
    expect([JSON.parse(printed), status]).toEqual([[given, '"$x" y'], 7]);
  });

  test("that does not exist is named", async () => {
    expect(await text(spawnWatched("no-such-program", [], { env }).stderr)).toBe(
      "There is no program named no-such-program.\n",
    );
  });
});
