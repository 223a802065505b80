#!/usr/bin/env node
import { existsSync } from "node:fs";
import module from "node:module";
import { setFlagsFromString } from "node:v8";

// Node 20 optimises so early that a short run spends a tenth of its CPU on code that it is almost done with.
// A long job gains a sixth by the default, so that comes back.
if (process.versions.node.startsWith("20.")) {
  setFlagsFromString("--interrupt-budget=2000000");
  setTimeout(setFlagsFromString, 3_000, "--interrupt-budget=67584").unref();
}
module.enableCompileCache?.();

const main = new URL("../dist/bundle/main.js", import.meta.url);
if (!existsSync(main)) {
  console.error("Pawl is not built yet. Run `npm run setup` in its checkout.");
  process.exit(1);
}
await import(main.href);
