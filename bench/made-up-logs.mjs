// Distinct conversations with the example desk's tools, in each kind of file that Pawl reads.
import { csvLine } from "../dist/results/export/rows.js";

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const moment = (step) => Date.UTC(2026, 0, 1) + step * 1000;
const iso = (step) => new Date(moment(step)).toISOString();
const words = (seed) =>
  times(30, (at) => ((seed * 31 + at) * 7919).toString(36).replace(/\d/g, "e")).join(" ");

/** In each exchange the customer asks, and the agent looks up an order and answers. */
function conversation(number, exchanges) {
  return times(exchanges, (at) => {
    const [id, seed] = [`call_${number}_${at}`, number * exchanges + at];
    const order = `C30${String(1 + (seed % 23)).padStart(2, "0")}`;
    const call = {
      id,
      type: "function",
      function: { name: "get_order", arguments: `{"order_id":"${order}"}` },
    };
    return [
      {
        role: "user",
        content: `I am Ann Lee, ann${number}@mail.test. Where is ${order}? ${words(2 * seed)}`,
      },
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", tool_call_id: id, content: JSON.stringify({ id: order }) },
      { role: "assistant", content: `Thank you, Ann. It has been delivered. ${words(2 * seed + 1)}` },
    ];
  }).flat();
}

/** A span for each model call, with the whole history as its input, and one for each tool call. A trace is one exchange. */
const spansOf = (messages, number) =>
  messages.flatMap((output, at) => {
    if (output.role === "user") return [];
    const place = { session: `s${number}`, trace: `t${number}x${at >> 2}`, id: `s${number}x${at}`, at };
    if (output.role !== "tool") return { ...place, input: messages.slice(0, at), output };
    const { name, arguments: input } = messages[at - 1].tool_calls[0].function;
    return { ...place, tool: name, input, output: output.content };
  });

function otel({ session, trace, id, at, tool, input, output }) {
  const content = tool
    ? {
        operation: "execute_tool",
        "tool.name": tool,
        "tool.call.arguments": input,
        "tool.call.result": output,
      }
    : {
        operation: "chat",
        "input.messages": JSON.stringify(input),
        "output.messages": JSON.stringify([output]),
      };
  const { operation, ...rest } = content;
  const attributes = Object.entries({ "operation.name": operation, "conversation.id": session, ...rest }).map(
    ([key, stringValue]) => ({ key: `gen_ai.${key}`, value: { stringValue } }),
  );
  const [startTimeUnixNano, endTimeUnixNano] = [at, at + 0.5].map((step) => `${moment(step)}000000`);
  const span = {
    traceId: trace,
    spanId: id,
    name: operation,
    startTimeUnixNano,
    endTimeUnixNano,
    attributes,
  };
  return { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] };
}

function jaeger(given) {
  const [{ traceId, spanId, name, attributes }] = otel(given).resourceSpans[0].scopeSpans[0].spans;
  const tags = attributes.map(({ key, value }) => ({ key, type: "string", value: value.stringValue }));
  const span = { traceID: traceId, spanID: spanId, operationName: name, tags };
  return { ...span, startTime: 1000 * moment(given.at), duration: 500_000 };
}

function jaegerExport(all) {
  const spans = new Map();
  for (const span of all.flatMap(spansOf).map(jaeger))
    spans.set(span.traceID, [...(spans.get(span.traceID) ?? []), span]);
  return JSON.stringify({ data: [...spans].map(([traceID, spans]) => ({ traceID, spans })) });
}

const langfuse = ({ session, trace, id, at, tool, input, output }) => ({
  ...{ id, traceId: trace, sessionId: session, type: tool ? "TOOL" : "GENERATION", name: tool },
  ...{ startTime: iso(at), endTime: iso(at + 0.5), input, output },
});

const langsmith = ({ session, trace, id, at, tool, input, output }) => ({
  ...{ id, trace_id: trace, run_type: tool ? "tool" : "llm", name: tool, start_time: iso(at) },
  extra: { metadata: { thread_id: session } },
  inputs: tool ? { input } : { messages: [input] },
  outputs: tool ? { output } : { generations: [[{ message: output }]] },
});

const traces = (form) => (all) => lines(all.flatMap(spansOf).map(form));
const rows = (messages, number) =>
  messages.flatMap(({ role, content }) =>
    content && role !== "tool" ? csvLine([number, role, content]) : [],
  );

const FORMS = {
  "messages.jsonl": (all) => lines(all.map((messages) => ({ messages }))),
  "messages.json": (all) => JSON.stringify(all.map((messages) => ({ messages }))),
  "rows.csv": (all) => ["conversation_id,role,content\n", ...all.flatMap(rows)].join(""),
  "otel.jsonl": traces(otel),
  "jaeger.json": jaegerExport,
  "langfuse.jsonl": traces(langfuse),
  "langsmith.jsonl": traces(langsmith),
};

export const LOG_FILES = Object.keys(FORMS);

export const logsText = (file, count, exchanges = 3) =>
  FORMS[file](times(count, (number) => conversation(number, exchanges)));
