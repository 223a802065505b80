import { TARGETS } from "../agents/registry.js";
import { BENCHMARKS } from "../benchmarks/registry.js";
import type { Seams } from "../experiment/seams.js";
import { OPTIMISERS } from "../search/optimisers/registry.js";

/** What an experiment file can name. The file's reader lies below the registries, and is handed them. */
export const SEAMS: Seams = { algorithm: OPTIMISERS, agent: TARGETS, benchmark: BENCHMARKS };
