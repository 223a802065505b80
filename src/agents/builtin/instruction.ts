import type { Scene } from "../../core/benchmark.js";
import { TOOL_PART } from "../../core/parts.js";
import { fillPlaceholders, placeholdersIn } from "../../core/placeholders.js";
import { rulesOf } from "../../core/rules.js";
import type { TargetEpisode } from "../../core/target.js";

/** By a placeholder's name: its value, or its values by task id with one under `default`. */
export type PlaceholderValues = Record<string, string | Record<string, string>>;

function own<Value>(record: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** The candidate as one text. A further part stands where the instruction says `{{name}}`, or else after it. */
export function instructionFor(
  episode: Pick<TargetEpisode, "parts" | "baseline" | "taskId" | "experiment">,
  values: PlaceholderValues,
  scene: Scene,
): string {
  const { parts, baseline, taskId, experiment } = episode;
  const { instruction, ...further } = parts;
  if (!rulesOf(experiment).fillsPlaceholders) return instruction;
  const placed = placeholdersIn(instruction);
  const after = Object.entries(further).filter(
    ([name]) => !name.startsWith(TOOL_PART) && !placed.includes(name),
  );
  const whole = [
    fillPlaceholders(instruction, (name) => own(further, name)),
    ...after.map(([, text]) => text),
  ];

  // With a placeholder of its own, a candidate could read a task's answer from its facts.
  const allowed = Object.values(baseline).flatMap(placeholdersIn);
  return fillPlaceholders(whole.join("\n\n"), (name) => {
    if (!allowed.includes(name)) return undefined;
    const given = own(values, name) ?? {};
    return typeof given === "string" ? given : (own(given, taskId) ?? scene.fact?.(name) ?? given.default);
  });
}
