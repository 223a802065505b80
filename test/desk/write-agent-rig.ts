import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { serveAgent } from "../targets/agents.js";
// @ts-expect-error: plain JavaScript, so that it can also run as a command.
import { reply } from "./write-agent.mjs";

export type TargetName = "miniagent" | "http" | "command";

/** The `agent` block for a Target of the write faults. */
export async function agentKeys(name: TargetName): Promise<object> {
  if (name === "miniagent") return {};
  if (name === "http") return { name, url: (await serveAgent(reply)).url };
  return { name, command: "node", args: [fileURLToPath(new URL("write-agent.mjs", import.meta.url))] };
}

/** Makes an agent's client time out at a chosen moment, which no timer could do on a busy machine. */
export async function startCues() {
  const lines = new Map<ServerResponse, number>();
  const server = createServer((request, response) => {
    lines.set(response, Number(request.url?.slice(1)));
    response.on("close", () => lines.delete(response)).flushHeaders();
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    urlFor: (trial: number) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/${trial}`,
    /** Resolves once the trial's agent has cut its call and sent it again. False if it had no call open. */
    async retry(trial: number): Promise<boolean> {
      const open = [...lines].flatMap(([line, whose]) => (whose === trial ? line : []));
      await Promise.all(open.map((line) => new Promise((closed) => line.on("close", closed).write("Now."))));
      return open.length > 0;
    },
  };
}
