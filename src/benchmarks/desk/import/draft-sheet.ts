import { isObject, type JsonObject } from "../../../core/json.js";
import type { Settings } from "../desk-schema.js";
import { type Effect, effectsBetween, eventsBetween, type Snapshot } from "../records.js";
import type { ReferenceCall } from "../task-schema.js";
import { walk, without } from "../values.js";
import type { Aliases } from "./aliases.js";
import { type Log, spokenText } from "./conversation.js";
import type { Replayed } from "./replay.js";

const TIME_OR_RANDOM = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d|[\da-f]{8}-[\da-f]{4}-[\da-f]{4}-|[\da-f]{20}/i;
const TIME_KEY = /(_at|[a-z]At|[tT]ime|[tT]imestamp|^ts)$/;
const PRESENT = { $present: true };

/** Gives a function that makes a pattern of a record: all that another right conversation would also leave. */
function patternMaker(log: Log, aliases: Aliases): (record: JsonObject) => JsonObject {
  const sent = [...walk(log.calls.map((call) => call.arguments))].map(([value]) => value);
  const customer = spokenText(log, "customer");
  const freeTexts = sent.filter(
    (value): value is string =>
      typeof value === "string" && /\S\s+\S+\s+\S/.test(value) && !customer.includes(value),
  );
  const patternOf = (value: unknown, key: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => patternOf(item, key));
    if (isObject(value)) return fieldsOf(value);
    if (value === null || value === "") return value;
    // The agent's own wording will differ, and so will a time or an id that the service made up.
    const isWording =
      typeof value === "string" && (freeTexts.some((text) => value.includes(text)) || value.includes("{{"));
    const varies =
      !sent.includes(value) &&
      (TIME_KEY.test(key) || (typeof value === "string" && TIME_OR_RANDOM.test(value)));
    if (aliases.isMadeByWrite(value, key) || isWording) return PRESENT;
    return aliases.forLive(value, key) ?? (varies ? PRESENT : value);
  };
  const fieldsOf = (record: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(record).flatMap(([key, value]) =>
        /^\$|\{\{/.test(key) ? [] : [[key, patternOf(value, key)]],
      ),
    );
  return fieldsOf;
}

const withPattern = (pattern: JsonObject) => (Object.keys(pattern).length > 0 ? { with: pattern } : {});

function effectLine(
  effect: Effect,
  aliases: Aliases,
  patternOf: (record: JsonObject) => JsonObject,
  { world }: Settings,
) {
  const { kind, name, record, fields } = effect;
  const [collection = "", ...id] = name.split("/");
  if (kind === "created") {
    const idFields = (Object.hasOwn(world.ids, collection) && world.ids[collection]) || ["id"];
    // A lone id is the service's choice. Of several, each is more likely another record's.
    return {
      created: collection,
      ...withPattern(patternOf(without(record, idFields.length > 1 ? [] : idFields))),
    };
  }
  const isNamedByContent = id[0]?.startsWith("{");
  if (isNamedByContent) return { [kind]: collection, ...withPattern(patternOf(record)) };
  const subject = [collection, ...id.map((part) => aliases.forLive(part, "id") ?? part)].join("/");
  if (kind === "deleted") return { deleted: subject };
  const changed = Object.fromEntries(fields.map((field) => [field, record[field] ?? null]));
  return { changed: subject, ...withPattern(patternOf(changed)), fields };
}

/** Lines that require these calls. An argument that names what another call made is left out. */
export function requiredCalls(calls: readonly ReferenceCall[], log: Log, aliases: Aliases): JsonObject {
  const patternOf = patternMaker(log, aliases);
  const required = calls.map(({ tool, arguments: given }) => ({ tool, ...withPattern(patternOf(given)) }));
  return required.length > 0 ? { calls: { required } } : {};
}

/** A sheet that asks for what the log's writes did between two snapshots, and for nothing more. */
export function draftSheet(
  log: Log,
  replayed: Replayed,
  start: Snapshot,
  end: Snapshot,
  settings: Settings,
): JsonObject {
  const { aliases, unseenWrites } = replayed;
  const patternOf = patternMaker(log, aliases);
  const effects = effectsBetween(start, end).map((effect) =>
    effectLine(effect, aliases, patternOf, settings),
  );
  const events = eventsBetween(start, end).map((event) => ({
    with: isObject(event) && Object.keys(event).length > 0 ? patternOf(event) : PRESENT,
  }));
  const requiring = (required: object[]) => (required.length > 0 ? { required } : {});
  return {
    ...(settings.world.snapshot.length > 0 && { effects: requiring(effects) }),
    ...(settings.world.events.length > 0 && { events: requiring(events) }),
    ...requiredCalls(unseenWrites, log, aliases),
  };
}
