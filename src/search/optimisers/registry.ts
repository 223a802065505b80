import type { Algorithm } from "../../core/experiment.js";
import type { Optimiser } from "../../core/optimiser.js";
import { entryOf } from "../../core/options.js";
import { opro } from "./opro/opro.js";

export const OPTIMISERS: Record<string, Optimiser> = { opro };

export function optimiserFor({ name }: Pick<Algorithm, "name">): Optimiser {
  return entryOf(OPTIMISERS, name);
}
