import { readFileSync } from "node:fs";
import { packagePath } from "./paths.js";

export function pawlVersion(): string {
  return JSON.parse(readFileSync(packagePath("package.json"), "utf8")).version;
}
