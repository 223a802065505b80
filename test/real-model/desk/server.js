import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const orders = Array.from({ length: 8 }, (_, index) => ({ id: `A${index + 1}`, status: "open" }));
const said = (text) => ({ content: [{ type: "text", text }] });

serveStdio(() => {
  const server = new McpServer({ name: "tiny-shop", version: "1" });
  server.registerTool("dump", {}, () => said(JSON.stringify({ orders })));
  for (const [name, description, status] of [
    ["cancel_order", "Cancel an order.", "cancelled"],
    ["refund_order", "Refund an order.", "refunded"],
  ]) {
    server.registerTool(name, { description, inputSchema: z.object({ id: z.string() }) }, ({ id }) => {
      const order = orders.find((each) => each.id === id && each.status === "open");
      if (!order) return { ...said("Refused: no such open order."), isError: true };
      order.status = status;
      return said(`Done: it is ${status}.`);
    });
  }
  return server;
});
