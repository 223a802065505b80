import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { targetFor } from "../agents/registry.js";
import { benchmarkKind } from "../benchmarks/registry.js";
import { InputError } from "../core/errors.js";
import type { Experiment } from "../core/experiment.js";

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

/** A stored experiment with this host's paths. The run's provenance then tells whether they hold the same. */
export function relocate(experiment: Experiment, map: PathMap): Experiment {
  const optional = (path: string | null): string | null => (path && existsSync(map(path)) ? map(path) : null);
  const required = (key: string, path: string): string => {
    if (existsSync(map(path))) return map(path);
    throw new InputError(
      `benchmark.${key}: ${map(path)} is not on this host.\nCopy it there, or say where it is with --map-path ${path}=PATH.`,
    );
  };
  const { benchmark } = experiment;
  const source = benchmarkKind(benchmark.source).relocate(benchmark.source, { required, optional });
  const agent = targetFor(experiment.agent).relocate?.(experiment.agent, map) ?? experiment.agent;
  return { ...experiment, agent, benchmark: { ...benchmark, source } };
}
