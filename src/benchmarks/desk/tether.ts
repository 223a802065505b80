// A program: `node tether.js COMMAND ARGS…` runs a stdio server, and ends it and its children once stdin
// closes. So a server that ignores the end of its input does not outlive a Pawl that was killed.
import spawn from "cross-spawn";
import { OWN_GROUP, signalGroup } from "../../core/processes.js";

const GRACE_MS = 1_000;

const [command = "", ...args] = process.argv.slice(2);
// In a group of its own, Ctrl-C does not end the server in the middle of a write.
const server = spawn(command, args, {
  stdio: ["pipe", "inherit", "inherit"],
  detached: OWN_GROUP,
  windowsHide: true,
});

function end(): void {
  server.stdin?.end();
  setTimeout(signalGroup, GRACE_MS, server, "SIGTERM");
  setTimeout(signalGroup, 2 * GRACE_MS, server, "SIGKILL");
}

server.on("error", (error: NodeJS.ErrnoException) => {
  console.error(error.code === "ENOENT" ? `There is no program named ${command}.` : error.message);
  process.exit(127);
});
server.on("exit", (code) => {
  signalGroup(server, "SIGKILL");
  process.exit(code ?? 1);
});
if (server.stdin) process.stdin.on("end", end).pipe(server.stdin.on("error", end));
for (const name of ["SIGTERM", "SIGHUP"]) process.on(name, end);
process.on("SIGINT", () => {});
