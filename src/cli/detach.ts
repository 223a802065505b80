import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { makeOutputFolder } from "../control/launch.js";
import { packagePath } from "../core/paths.js";
import { print, printJson, tell } from "../core/terminal.js";
import { outputFolder } from "../results/finish.js";
import type { Run } from "../store/runs.js";
import { EXIT } from "./exit.js";

/** Says where a run that goes on elsewhere can be followed. Its id goes to stdout, for scripts. */
export function announce(run: Run, json: boolean | undefined, where: string): void {
  tell(`The run ${run.id} ${where}\nFollow it with \`pawl status ${run.id} --watch\`.`);
  if (json) printJson({ run_id: run.id, status: "running" });
  else print(run.id);
}

/** Hands a stored run to a `pawl resume` in the background, and returns once that is working on it. */
export async function detach(run: Run, flags: string[], json: boolean | undefined): Promise<number> {
  makeOutputFolder(outputFolder(run));
  const file = join(outputFolder(run), "pawl.log");
  const log = openSync(file, "a");
  const before = fstatSync(log).size;
  // Keys given as flags are in the environment by now, and so never in these arguments.
  const child = spawn(process.execPath, [packagePath("bin", "pawl.js"), "resume", run.id, ...flags], {
    stdio: ["ignore", log, log, "ipc"],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);
  const [reply] = await Promise.race([once(child, "message"), once(child, "exit")]);
  if (reply !== "serving") {
    tell(readFileSync(file).subarray(before).toString().trim());
    return typeof reply === "number" ? reply : EXIT.failed;
  }
  if (child.connected) child.disconnect();
  child.unref();
  announce(run, json, `goes on in the background, and logs to ${file}`);
  return EXIT.done;
}
