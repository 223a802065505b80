import type { JsonObject } from "../../../core/json.js";
import { objectsIn, textOf } from "../json-tree.js";
import type { ServedApi } from "./api.js";

type Event = [type: string, fields: JsonObject];

/** The events that build one part of a message or of a summary. `field` holds its words. */
function partEvents(
  part: JsonObject,
  at: JsonObject,
  names: { part: string; words: string; field: string },
): Event[] {
  const { field } = names;
  const logprobs = part.type === "output_text" && { logprobs: [] };
  return [
    [`${names.part}.added`, { ...at, part: { ...part, [field]: "" } }],
    [`${names.words}.delta`, { ...at, ...logprobs, delta: part[field] }],
    [`${names.words}.done`, { ...at, ...logprobs, [field]: part[field] }],
    [`${names.part}.done`, { ...at, part }],
  ];
}

/** An item as it begins, and the events that fill it. */
function filling(item: JsonObject, at: JsonObject): [empty: JsonObject, events: Event[]] {
  switch (item.type) {
    case "message":
      return [
        { ...item, status: "in_progress", content: [] },
        objectsIn(item.content).flatMap((part, content_index) => {
          const field = part.type === "refusal" ? "refusal" : "text";
          const names = { part: "content_part", words: String(part.type), field };
          return partEvents(part, { ...at, content_index }, names);
        }),
      ];
    case "reasoning":
      return [
        { ...item, summary: [] },
        objectsIn(item.summary).flatMap((part, summary_index) => {
          const names = { part: "reasoning_summary_part", words: "reasoning_summary_text", field: "text" };
          return partEvents(part, { ...at, summary_index }, names);
        }),
      ];
    case "function_call":
      return [
        { ...item, status: "in_progress", arguments: "" },
        [
          ["function_call_arguments.delta", { ...at, delta: item.arguments }],
          ["function_call_arguments.done", { ...at, name: item.name, arguments: item.arguments }],
        ],
      ];
    default:
      return [item, []];
  }
}

export const responses: ServedApi = {
  path: "/responses",

  toolResults: ({ input }) =>
    objectsIn(input)
      .filter(({ type }) => type === "function_call_output")
      .map((item) => [String(item.call_id), textOf(item.output)]),

  stream(response) {
    const begun = { response: { ...response, status: "in_progress", output: [], usage: null } };
    const events: Event[] = [
      ["created", begun],
      ["in_progress", begun],
      ...objectsIn(response.output).flatMap((item, output_index): Event[] => {
        const [empty, filled] = filling(item, { item_id: item.id, output_index });
        return [
          ["output_item.added", { output_index, item: empty }],
          ...filled,
          ["output_item.done", { output_index, item }],
        ];
      }),
      [response.status === "incomplete" ? "incomplete" : "completed", { response }],
    ];
    return events.map(([name, fields], sequence_number) => ({
      event: `response.${name}`,
      data: { type: `response.${name}`, sequence_number, ...fields },
    }));
  },
};
