import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../core/errors.js";
import type { BenchmarkSource, Experiment } from "../core/experiment.js";

/** Turns a path of the host that started a run into this host's. */
export type PathMap = (path: string) => string;

/** Reads `FROM=TO` pairs. The longest `FROM` that holds a path decides. */
export function pathMap(mappings: readonly string[]): PathMap {
  const pairs = mappings.map((mapping) => {
    const [, from, to] = /^((?:\/|\\\\|[A-Za-z]:[\\/])[^=]*)=(.+)$/s.exec(mapping) ?? [];
    if (from && to) return { from: from.replace(/[\\/]+$/, ""), to: resolve(to) };
    throw new InputError(
      `--map-path ${mapping} is not FROM=TO, with an absolute FROM.\nWrite it as in --map-path /home/me/project=/srv/project.`,
    );
  });
  pairs.sort((a, b) => b.from.length - a.from.length);
  return (path) => {
    const pair = pairs.find(
      ({ from }) => path.startsWith(from) && /^([\\/]|$)/.test(path.slice(from.length)),
    );
    return pair ? join(pair.to, ...path.slice(pair.from.length).split(/[\\/]/)) : path;
  };
}

function sourceHere(source: BenchmarkSource, map: PathMap): BenchmarkSource {
  const required = (key: string, path: string): string => {
    if (existsSync(map(path))) return map(path);
    throw new InputError(
      `benchmark.${key}: ${map(path)} is not on this host.\nCopy it there, or say where it is with --map-path ${path}=PATH.`,
    );
  };
  // Left out, these are found as in any experiment: by TAU2_DATA_DIR and PAWL_PYTHON, or else fetched.
  const optional = (path: string | null): string | null => (path && existsSync(map(path)) ? map(path) : null);
  switch (source.name) {
    case "module":
      return { ...source, module: required("module", source.module) };
    case "mcp":
      return { ...source, desk: required("desk", source.desk) };
    case "tau2": {
      const isCommand = source.python !== null && !/[\\/]/.test(source.python);
      const python = isCommand ? source.python : optional(source.python);
      return { ...source, dataPath: optional(source.dataPath), python };
    }
  }
}

/** A stored experiment with this host's paths. The run's provenance then tells whether they hold the same. */
export function relocate(experiment: Experiment, map: PathMap): Experiment {
  return {
    ...experiment,
    benchmark: { ...experiment.benchmark, source: sourceHere(experiment.benchmark.source, map) },
  };
}
