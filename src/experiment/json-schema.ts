import { z } from "zod";
import { experimentSchema } from "./schema.js";
import type { Seams } from "./seams.js";
import { isTree, type Tree } from "./tree.js";

/** Any value may be blank or a variable, and a number may be quoted. */
const STAND_INS = [{ type: "null" }, { type: "string", pattern: "^ *$|\\$\\{\\w+\\}" }];
const QUOTED_NUMBER = { type: "string", pattern: "^[-+]?[0-9._]+([eE][-+]?[0-9]+)?$" };

function lenient(schema: Tree): Tree {
  const { properties, anyOf } = schema;
  if (Array.isArray(anyOf)) return { ...schema, anyOf: anyOf.map(lenient) };
  if (!isTree(properties)) return schema;
  const keys = Object.entries(properties).map(([key, value]) => {
    const { description, default: fallback, deprecated, ...rule } = isTree(value) ? value : ({} as Tree);
    const quoted = rule.type === "number" || rule.type === "integer" ? [QUOTED_NUMBER] : [];
    return [
      key,
      { description, default: fallback, deprecated, anyOf: [lenient(rule), ...quoted, ...STAND_INS] },
    ];
  });
  return { ...schema, properties: Object.fromEntries(keys) };
}

/** The experiment file's JSON Schema, for editors. */
export function jsonSchema(seams: Seams): Tree {
  return lenient({ ...z.toJSONSchema(experimentSchema(seams), { io: "input", target: "draft-7" }) });
}
