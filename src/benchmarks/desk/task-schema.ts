import { z } from "zod";
import { guard, writeStep } from "./desk-schema.js";
import { blockOf, exactlyOne, listOf, numeric, oneOrList, pattern, text } from "./schema-parts.js";

const count = numeric(z.number().int().min(1).max(1_000));
const times = { times: count.default(1) };
const atMost = { at_most: z.union([count, z.literal("any")]).default(1) };

const effect = {
  name: text.optional(),
  created: text.optional(),
  changed: text.optional(),
  deleted: text.optional(),
  with: pattern.optional(),
  fields: z.array(text).optional(),
};
const oneKind = exactlyOne("created", "changed", "deleted");
const event = { name: text.optional(), with: pattern };

const endState = z
  .record(z.string(), pattern)
  .refine(
    (records) =>
      Object.keys(records).length > 0 && Object.keys(records).every((key) => /^[^/]+\/./.test(key)),
    "must name records.\nWrite each as collection/id, such as tickets/T-1.",
  );

const sheet = z
  .strictObject({
    state: blockOf(oneOrList(endState).refine((states) => states.length > 0, "is empty.\nName a record.")),
    effects: z
      .strictObject({
        required: listOf(z.strictObject({ ...effect, ...times }).superRefine(oneKind)),
        allowed: listOf(z.strictObject({ ...effect, ...atMost }).superRefine(oneKind)),
      })
      .optional()
      .describe("Write effects: {} if there must be none, or leave the key out to check none."),
    events: z
      .strictObject({
        required: listOf(z.strictObject({ ...event, ...times })),
        allowed: listOf(z.strictObject({ ...event, ...atMost })),
      })
      .optional()
      .describe("Write events: {} if there must be none, or leave the key out to check none."),
    told: oneOrList(text),
  })
  .refine(
    ({ state, effects, events, told }) => effects || events || Object.keys({ ...state, ...told }).length > 0,
    "checks nothing, so any agent would pass.\nGive it state, effects, events or told.",
  )
  .describe("Give it state, effects, events or told: a sheet that checks nothing is refused.");

export const taskSchema = z.strictObject({
  split: z
    .preprocess(
      (given) => (typeof given === "string" ? given.toLowerCase() : given),
      z.enum(["train", "dev", "test"]),
    )
    .optional(),
  must_pass: z.boolean().optional(),
  customer: z.strictObject({
    goal: text.describe("Say what the customer wants and knows."),
    persona: text.optional(),
  }),
  facts: blockOf(z.unknown()),
  setup: oneOrList(writeStep),
  guards: listOf(guard),
  sheet,
});

export type Task = z.output<typeof taskSchema> & { id: string };
export type Sheet = Task["sheet"];
export type EffectLine = z.output<z.ZodObject<typeof effect>>;
