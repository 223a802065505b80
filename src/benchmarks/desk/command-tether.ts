// A program: `node command-tether.js COMMAND ARGS…` runs a command in this program's process group, and kills
// the group once its channel to Pawl closes. As the command's parent, it is there before the command can act.
import spawn from "cross-spawn";

if (!process.connected) process.exit(1);
process.on("disconnect", () => process.kill(-process.pid, "SIGKILL"));

const [command = "", ...args] = process.argv.slice(2);
spawn(command, args, { stdio: "inherit", windowsHide: true })
  .on("error", (error) => {
    console.error(error.message);
    process.exit(127);
  })
  .on("exit", (status, signal) => {
    if (signal) console.error(`It was ended by ${signal}.`);
    process.exit(status ?? 1);
  });
