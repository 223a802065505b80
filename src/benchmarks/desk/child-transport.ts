import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { stopChild } from "../../core/child-watchdog.js";

/**
 * MCP over a watched child's stdin and stdout. The SDK's client transport starts its own process, which could
 * outlive Pawl. Its server transport speaks the same lines over any two streams.
 */
export class ChildTransport extends StdioServerTransport {
  constructor(readonly child: ChildProcessWithoutNullStreams) {
    super(child.stdout, child.stdin);
    child.on("close", () => void super.close());
  }

  override async close(): Promise<void> {
    await stopChild(this.child);
    await super.close();
  }
}
