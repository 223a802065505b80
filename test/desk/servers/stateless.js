// A server on the official TypeScript SDK that speaks only MCP 2026-07-28. As a program, it serves stdio.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

let notes = [];
const json = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });

export function createServer() {
  const server = new McpServer({ name: "notes", version: "1" });
  server.registerTool("reset", {}, () => {
    notes = [];
    return json("ready");
  });
  server.registerTool("dump", {}, () => json({ notes }));
  server.registerTool("note", { inputSchema: z.object({ text: z.string() }) }, (note) =>
    json(notes.push(note)),
  );
  return server;
}

if (process.argv[2] === "stdio") serveStdio(createServer, { legacy: "reject" });
