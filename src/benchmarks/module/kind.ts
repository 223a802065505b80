import { pathToFileURL } from "node:url";
import type { BenchmarkKind, BenchmarkProvider } from "../../core/benchmark.js";
import { InputError, messageOf } from "../../core/errors.js";
import { defineOptions } from "../../core/options.js";
import { text } from "../../experiment/schema-values.js";

export interface ModuleSource {
  name: "module";
  module: string;
}

declare module "../../core/experiment.js" {
  interface BenchmarkSources {
    module: ModuleSource;
  }
}

async function load({ module: file }: ModuleSource): Promise<BenchmarkProvider> {
  const advice =
    "Point benchmark.module at a JavaScript module whose default export has `survey` and `open`.";
  const loaded = await import(pathToFileURL(file).href).catch((error) => {
    throw new InputError(`Cannot load ${file}: ${messageOf(error)}\n${advice}`);
  });
  if (typeof loaded.default?.survey === "function" && typeof loaded.default.open === "function")
    return loaded.default;
  throw new InputError(`${file} exports no benchmark.\n${advice}`);
}

/** A benchmark of the user's own, in a JavaScript file. */
export const moduleBenchmark: BenchmarkKind<ModuleSource> = {
  options: defineOptions({
    keys: {
      module: text().optional().describe("A JavaScript file whose default export is a BenchmarkProvider."),
    },
    resolve({ module }, context): ModuleSource {
      if (module === undefined)
        context.refuse("module", "is missing.\nName the file that exports the benchmark.");
      return { name: "module", module: context.absolute("module", module ?? "") };
    },
    asFile: ({ module }) => ({ module }),
  }),
  impliedBy: "module",
  simulatorIsOptional: true,
  relocate: (source, paths) => ({ ...source, module: paths.required("module", source.module) }),
  provider: load,
};
