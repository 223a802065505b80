import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { deserializeMessage, type JSONRPCMessage, type Transport } from "@modelcontextprotocol/client";
import { stopChild } from "../../core/child-watchdog.js";
import { MAX_RESULT_BYTES, tooLarge, unmarkNumbers, wrapResult } from "./wire.js";

/** Servers write an answer's id either before its result or after it. */
const ID_FIRST = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)/;
const ID_LAST = /"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;
const EDGE = 100;

/** MCP over a watched child's stdin and stdout. The SDK's own transport starts a process that could outlive Pawl. */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  private line = "";
  private bytes = 0;

  constructor(readonly child: ChildProcessWithoutNullStreams) {}

  async start(): Promise<void> {
    this.child.on("close", () => this.onclose?.());
    this.child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const [first = "", ...others] = chunk.split("\n");
      this.append(first);
      for (const part of others) {
        this.endLine();
        this.append(part);
      }
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child.stdin.write(`${unmarkNumbers(JSON.stringify(message))}\n`);
  }

  async close(): Promise<void> {
    await stopChild(this.child);
    this.onclose?.();
  }

  /** Of a line that is past the limit only the end is kept, so memory stays bounded. */
  private append(part: string): void {
    const wasWithin = this.bytes <= MAX_RESULT_BYTES;
    this.line += part;
    this.bytes += Buffer.byteLength(part);
    if (this.bytes <= MAX_RESULT_BYTES) return;
    if (wasWithin) this.refuse(ID_FIRST);
    this.line = this.line.slice(-EDGE);
  }

  private endLine(): void {
    if (this.bytes > MAX_RESULT_BYTES) this.refuse(ID_LAST);
    else this.deliver(wrapResult(this.line));
    this.line = "";
    this.bytes = 0;
  }

  private refuse(idPattern: RegExp): void {
    const id = idPattern.exec(this.line)?.[1];
    if (id) this.deliver(tooLarge(Number(id)));
  }

  private deliver(line: string): void {
    try {
      this.onmessage?.(deserializeMessage(line));
    } catch {
      // Many servers also log to stdout.
    }
  }
}
