import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Task } from "../../src/benchmarks/tau2/tasks.js";

/** Expressions on which a staged bridge fails, each time that the Target has `calculate` evaluate them. */
export const FATAL = { dies: "7001", hangs: "7002" };

const PYTHON = `
import datetime, os, signal, sys, time

HOURS = os.path.join(os.path.dirname(__file__), "hours")
true_time = time.time
time.time = lambda: true_time() - 3600 * os.path.getsize(HOURS)


class Shifted(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.datetime.fromtimestamp(time.time(), tz)


def watch(event, args):
    if event == "compile" and args[0] == b"${FATAL.dies}":
        print("Fatal Python error: staged", flush=True)
        os._exit(70)
    if event == "compile" and args[0] == b"${FATAL.hangs}":
        time.sleep(3600)
    if event == "open" and hasattr(sys.modules.get("tau2.utils.utils"), "get_now"):
        sys.modules["tau2.utils.utils"].datetime = Shifted


def print_rubbish(*_):
    # The bridge keeps its protocol's stdout as 4.
    for descriptor in (1, 2, 4):
        os.write(descriptor, b'\\xfe\\x00[]\\n{"id": 2}\\n{"jsonrpc": "2.0", "resu')


if "pawl_bridge" in sys.orig_argv:
    sys.addaudithook(watch)
    signal.signal(signal.SIGUSR1, print_rubbish)
`;

const NODE = `
import { readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
const hours = new URL("hours", import.meta.url);
const TrueDate = Date;
const now = () => TrueDate.now() - 3_600_000 * statSync(hours).size;
globalThis.Date = new Proxy(TrueDate, {
  construct: (target, given, made) => Reflect.construct(target, given.length > 0 ? given : [now()], made),
  get: (target, name) => (name === "now" ? now : target[name]),
});

const any = await open(hours);
const handles = Object.getPrototypeOf(any);
await any.close();
const { datasync } = handles;
handles.datasync = async function () {
  const file = readlinkSync("/proc/self/fd/" + this.fd);
  const index = file.endsWith("temporal.db-wal") && readFileSync(file.replace(/wal$/, "shm"));
  await datasync.call(this);
  if (index) writeFileSync(new URL("flushed", import.meta.url), index.subarray(0, 48), { flag: "r+" });
};
`;

/**
 * Writes what Node and Python load first, and returns the variables that have them do so. Their clocks are
 * behind by an hour for each byte of `hours`. The bridge obeys `FATAL`, and prints rubbish on SIGUSR1.
 * `flushed` holds the header of the index of Temporal's log, as it was when Pawl last flushed that log.
 */
export function stage(folder: string): { env: Record<string, string>; hours: string; flushed: string } {
  mkdirSync(folder);
  const files = { "sitecustomize.py": PYTHON, "first.mjs": NODE, hours: "", flushed: Buffer.alloc(48) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const env = { PYTHONPATH: folder, NODE_OPTIONS: `--import=${pathToFileURL(join(folder, "first.mjs"))}` };
  return { env, hours: join(folder, "hours"), flushed: join(folder, "flushed") };
}

/** Gives every task in a copy of a domain a criterion for the judge. The packaged engine's data has none. */
export function judgeEveryTask(domain: string): void {
  const file = join(domain, "tasks.json");
  const tasks: Task[] = JSON.parse(readFileSync(file, "utf8"));
  for (const task of tasks) {
    task.evaluation_criteria = {
      ...task.evaluation_criteria,
      nl_assertions: ["The agent sees the request through."],
      reward_basis: ["DB", "NL_ASSERTION"],
    };
  }
  writeFileSync(file, JSON.stringify(tasks));
}
