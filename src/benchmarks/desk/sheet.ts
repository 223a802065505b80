import type { JsonObject } from "../../core/json.js";
import type { Check, Label, LabelKind } from "../../core/outcome.js";
import { differences, fieldsNamed, matches, requirements } from "./pattern.js";
import { describeEffect, type Effect, effectsBetween, eventsBetween, type Snapshot } from "./records.js";
import { type Slot, tally } from "./tally.js";
import type { EffectLine, Sheet } from "./task-schema.js";
import { fill, fillFields, fillText } from "./template.js";
import { quoted } from "./values.js";

/** A line's verdict, and the label that the episode gets if it failed. */
export interface Line extends Check {
  label: LabelKind;
}

interface Expectation<Item> extends Slot<Item> {
  name: string;
  wanted: string;
}

function stateDifferences(endState: JsonObject, { records }: Snapshot): string[] {
  return Object.entries(endState).flatMap(([record, pattern]) => {
    const wrong = differences(pattern, records.get(record));
    return wrong.length === 0
      ? []
      : [`${record}: ${records.has(record) ? wrong.join(", ") : "no such record"}`];
  });
}

function stateLine(name: string, endStates: JsonObject[], end: Snapshot): Line {
  const verdicts = endStates.map((endState) => stateDifferences(endState, end));
  const met = endStates[verdicts.findIndex((wrong) => wrong.length === 0)];
  const evidence = met
    ? Object.keys(met)
        .map((record) => `${record} is ${quoted(end.records.get(record))}`)
        .join("; ")
    : verdicts.map((wrong) => wrong.join("; ")).join("; or ");
  return { name: `state: ${name}`, passed: met !== undefined, evidence, label: "wrong_write" };
}

/** One line for each required item, one for extra items and one for duplicates. */
function tallyLines<Item>(
  kind: "effect" | "event",
  items: Item[],
  { required, allowed }: Record<"required" | "allowed", Expectation<Item>[]>,
  describe: (item: Item) => string,
  isExcused: (item: Item) => boolean = () => false,
): Line[] {
  const slots = [...required, ...allowed];
  const { taken, left } = tally(items, slots);
  const unexpected = left.filter((item) => !isExcused(item));
  const isRepeat = (item: Item): boolean => slots.some((slot) => slot.fits(item));
  const list = (some: Item[]): string => some.map(describe).join("; ") || "none";
  const none = (name: string, fault: string, found: Item[]): Line => ({
    name: `${kind}s: ${name}`,
    passed: found.length === 0,
    evidence: found.length === 0 ? "none" : `${fault}: ${list(found)}`,
    label: "extra_write",
  });
  return [
    ...required.map(({ name, capacity, wanted }, index): Line => {
      const found = taken[index] ?? [];
      const passed = found.length === capacity;
      const evidence = passed
        ? list(found)
        : `Expected ${capacity} and found ${found.length}: ${wanted}. All ${kind === "effect" ? "changes" : "events"}: ${list(items)}`;
      return { name: `${kind}: ${name}`, passed, evidence, label: "missing_write" };
    }),
    none(
      "none extra",
      kind === "effect" ? "Made a change that was not asked for" : "Sent something that was not asked for",
      unexpected.filter((item) => !isRepeat(item)),
    ),
    none(
      "none duplicated",
      kind === "effect" ? "Made a change too often" : "Sent something too often",
      unexpected.filter(isRepeat),
    ),
  ];
}

const capacityOf = (line: { times: number } | { at_most: number | "any" }): number =>
  "times" in line ? line.times : line.at_most === "any" ? Number.POSITIVE_INFINITY : line.at_most;

function expectEffect(line: EffectLine, capacity: number, values: JsonObject): Expectation<Effect> {
  const kind = line.created ? "created" : line.changed ? "changed" : "deleted";
  const subject = fillText(line[kind] ?? "", values);
  const pattern = fill(line.with ?? {}, values);
  return {
    name: line.name ?? `${kind} ${line[kind]}`,
    wanted: `${kind} ${subject}${line.with ? `, where ${requirements(pattern)}` : ""}`,
    capacity,
    fits: (effect) =>
      effect.kind === kind &&
      (effect.name === subject || effect.name.startsWith(`${subject}/`)) &&
      effect.fields.every((field) => line.fields?.includes(field) ?? true) &&
      matches(pattern, effect.record),
  };
}

/** The verdicts of a sheet's state, effects and events. */
export function worldLines(sheet: Sheet, values: JsonObject, start: Snapshot, end: Snapshot): Line[] {
  const states = Object.entries(sheet.state).map(([name, endStates]) => ({
    name,
    endStates: endStates.map((endState) => fillFields(endState, values)),
  }));
  const lines = states.map(({ name, endStates }) => stateLine(name, endStates, end));
  const both = <Given, Item>(
    part: { required: Given[]; allowed: Given[] },
    expect: (line: Given) => Item,
  ) => ({
    required: part.required.map(expect),
    allowed: part.allowed.map(expect),
  });

  if (sheet.effects) {
    // What a state line speaks of is that line's to judge, so one mistake fails one line. But a line that
    // passed has judged only the end states that were reached.
    const judging = states.flatMap(({ endStates }) => {
      const reached = endStates.filter((endState) => stateDifferences(endState, end).length === 0);
      return reached.length > 0 ? reached : endStates;
    });
    const isJudged = ({ name, fields }: Effect): boolean => {
      const patterns = judging.flatMap((endState) => endState[name] ?? []);
      return patterns.length > 0 && fields.every((field) => patterns.flatMap(fieldsNamed).includes(field));
    };
    type Given = (typeof sheet.effects)["required" | "allowed"][number];
    const expected = both(sheet.effects, (line: Given) => expectEffect(line, capacityOf(line), values));
    lines.push(...tallyLines("effect", effectsBetween(start, end), expected, describeEffect, isJudged));
  }
  if (sheet.events) {
    type Given = (typeof sheet.events)["required" | "allowed"][number];
    const expected = both(sheet.events, (line: Given): Expectation<unknown> => {
      const pattern = fill(line.with, values);
      const fits = (event: unknown): boolean => matches(pattern, event);
      return {
        name: line.name ?? quoted(line.with),
        wanted: requirements(pattern),
        capacity: capacityOf(line),
        fits,
      };
    });
    lines.push(...tallyLines("event", eventsBetween(start, end), expected, (event) => quoted(event)));
  }
  return lines;
}

export function labelsOf(lines: readonly Line[]): Label[] {
  return lines
    .filter(({ passed }) => !passed)
    .map(({ label, name, evidence }) => ({
      kind: label,
      detail: label === "extra_write" ? evidence : `${name}: ${evidence}`,
    }));
}

/** The records that a sheet's `state` names, with their patterns, whose collections are not among these. */
export function outsideCollections(
  { state }: Sheet,
  values: JsonObject,
  collections: string[],
): [string, JsonObject][] {
  return Object.values(state)
    .flat()
    .flatMap((endState) => Object.entries(endState))
    .filter(([record]) => !collections.some((name) => fillText(record, values).startsWith(`${name}/`)));
}

export function uncheckedBy(sheet: Sheet, values: JsonObject, start: Snapshot, end: Snapshot): string[] {
  const { state, effects, events, told } = sheet;
  const unseen = outsideCollections(sheet, values, [...start.collections, ...end.collections]).map(
    ([record]) => record,
  );
  return [
    ...(Object.keys(state).length === 0 ? ["the final state of named records"] : []),
    ...[...new Set(unseen)].map((record) => `${record}, whose collection is not in the snapshot`),
    effects ? "changes that were undone, or that the snapshot does not show" : "side effects",
    ...(events ? [] : ["outbound events"]),
    told.length > 0
      ? "what the customer was told, beyond the sheet's told lines"
      : "what the customer was told",
  ];
}
