import type { Algorithm } from "../../core/experiment.js";
import type { Optimiser } from "../../core/optimiser.js";
import { entryOf } from "../../core/options.js";
import { gepa } from "./gepa/gepa.js";
import { opro } from "./opro/opro.js";
import { playbook } from "./playbook/playbook.js";

export const OPTIMISERS: Record<string, Optimiser> = { opro, playbook, gepa };

export function optimiserFor({ name }: Pick<Algorithm, "name">): Optimiser {
  return entryOf(OPTIMISERS, name);
}
