// A server with no SDK, which sends what SDKs do not: `odd.js FILE` keeps its notes in that file.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const file = process.argv[2];
const text = (said) => ({
  content: [{ type: "text", text: said, annotations: null }],
  structuredContent: null,
});
const huge = () => text("x".repeat(50_000_000));
const tools = {
  note() {
    appendFileSync(file, "note\n");
    return { ...text("noted"), isError: null, _meta: null };
  },
  dump: () =>
    text(
      JSON.stringify({ notes: readFileSync(file, { encoding: "utf8", flag: "a+" }).match(/note/g) ?? [] }),
    ),
  huge,
  huge_id_last: huge,
  deep: () => ({ content: [], structuredContent: "DEEP" }),
};
const listed = Object.keys(tools).map((name) => ({
  name,
  description: null,
  annotations: null,
  inputSchema: { type: "object", required: null, properties: { id: { enum: ["LONG"] } } },
}));

console.log("Listening on stdin.");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const serverInfo = { name: "odd", version: "1" };
  const result = {
    initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo }),
    ping: () => ({}),
    "tools/list": () => ({ tools: [...listed, { name: "loose", inputSchema: {} }], nextCursor: null }),
    "tools/call": () => tools[params.name](),
  }[method]();
  const answer =
    params?.name === "huge_id_last" ? { result, jsonrpc: "2.0", id } : { jsonrpc: "2.0", id, result };
  console.log(
    JSON.stringify(answer)
      .replaceAll('"LONG"', "1800000000000000001")
      .replace('"DEEP"', "[".repeat(5000) + "]".repeat(5000)),
  );
}
