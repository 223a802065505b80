import { pathToFileURL } from "node:url";
import type { BenchmarkProvider, Provenance } from "../core/benchmark.js";
import { InputError, messageOf } from "../core/errors.js";
import type { BenchmarkSource } from "../core/experiment.js";

async function fromModule(file: string): Promise<BenchmarkProvider> {
  const advice =
    "Point benchmark.module at a JavaScript module whose default export has `survey` and `open`.";
  const loaded = await import(pathToFileURL(file).href).catch((error) => {
    throw new InputError(`Cannot load ${file}: ${messageOf(error)}\n${advice}`);
  });
  if (typeof loaded.default?.survey === "function" && typeof loaded.default.open === "function")
    return loaded.default;
  throw new InputError(`${file} exports no benchmark.\n${advice}`);
}

export async function providerFor(source: BenchmarkSource): Promise<BenchmarkProvider> {
  switch (source.name) {
    case "tau2":
      return (await import("./tau2/provider.js")).tau2;
    case "mcp":
      return (await import("./desk/provider.js")).mcp;
    case "module":
      return fromModule(source.module);
  }
}

/** How the engine and data at hand differ from those that a run began with. */
export function provenanceChanges(began: Provenance, now: Provenance): string[] {
  const engine = ({ engine }: Provenance): string => `${engine.name} ${engine.version}`;
  const files = [...new Set([...Object.keys(began.data), ...Object.keys(now.data)])];
  return [
    ...(engine(began) === engine(now) ? [] : [`the engine is ${engine(now)}, not ${engine(began)}`]),
    ...files.filter((file) => began.data[file] !== now.data[file]).map((file) => `${file} has changed`),
  ];
}
