#!/usr/bin/env node
import { existsSync } from "node:fs";
import module from "node:module";

module.enableCompileCache?.();

const main = new URL("../dist/bundle/main.js", import.meta.url);
if (!existsSync(main)) {
  console.error("Pawl is not built yet. Run `npm run setup` in its checkout.");
  process.exit(1);
}
await import(main.href);
