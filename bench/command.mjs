// Measures one command of a build of Pawl.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const THIS_BUILD = fileURLToPath(new URL("..", import.meta.url));

// Worker threads run this too, and must not answer for the process.
const REPORT = `data:text/javascript,import { writeSync } from "node:fs"; import { isMainThread } from "node:worker_threads";
  if (isMainThread) process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

/** CPU and memory are those of the command's own process. `silent` is its longest time with nothing on stderr.
 * It must exit with one of `statuses`. `meanwhile(child)` uses a command that serves, and stops it. */
export async function measure(
  args,
  { home, build = THIS_BUILD, statuses = [0], meanwhile, program = join(build, "bin", "pawl.js") },
) {
  const began = performance.now();
  const command = [`--import=${REPORT}`, program, ...args];
  const child = spawn(process.execPath, command, {
    cwd: home,
    env: { ...process.env, PAWL_HOME: home },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  let [spoke, silent] = [began, 0];
  const speaks = () => {
    silent = Math.max(silent, (performance.now() - spoke) / 1000);
    spoke = performance.now();
  };
  child.on("close", speaks).stderr.pause().on("data", speaks);
  const [[status], stdout, stderr, usage] = await Promise.all([
    once(child, "close"),
    ...child.stdio.slice(1).map((stream) => text(stream.pipe(new PassThrough()))),
    meanwhile?.(child),
  ]);
  if (!statuses.includes(status))
    throw new Error(
      `pawl ${args.join(" ")} exited with ${status}:\n${stdout.slice(-2000)}${stderr.slice(-2000)}`,
    );
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(usage);
  const [cpu, wall] = [(userCPUTime + systemCPUTime) / 1e6, (performance.now() - began) / 1000];
  return { stdout, stderr, cpu, wall, silent, mb: maxRSS / 1024 };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs `once` for this build and for `against` at the same time, and prints the medians of `times` such pairs. */
export async function sideBySide(title, against, times, once) {
  if (times === 0) return;
  const pairs = [];
  while (pairs.length < times) pairs.push(await Promise.all([THIS_BUILD, against].map(once)));
  const figure = (key, unit, digits) => {
    const [own, other] = [0, 1].map((side) => median(pairs.map((pair) => pair[side][key])).toFixed(digits));
    const ratio = median(pairs.map(([a, b]) => a[key] / b[key]));
    return `${own} ${unit} against ${other} ${unit}, ratio ${ratio.toFixed(2)}`;
  };
  console.log(
    `${title}, median of ${times}\n  CPU     ${figure("cpu", "s", 1)}\n  memory  ${figure("mb", "MB", 0)}`,
  );
}
