import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { inject } from "vitest";
import { type Ended, type Env, Sandbox } from "./pawl.js";

/** The settings for a new namespace on the suite's shared Temporal server. */
export function sharedTemporal(): Env {
  const { temporal, address } = inject("shared");
  const namespace = randomUUID();
  const flags = [
    "--address",
    address,
    "--namespace",
    namespace,
    "--disable-config-env",
    "--disable-config-file",
  ];
  execFileSync(temporal, ["operator", "namespace", "create", ...flags], { stdio: "pipe" });
  return { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace };
}

/**
 * A sandbox at less than half the cost. Its runs use the shared Temporal server, and `pawl` and `json` run in a
 * process that earlier commands have used. To test the embedded server, or how a process ends, use `Sandbox`.
 */
export class WarmSandbox extends Sandbox {
  readonly #closing = new AbortController();

  constructor(env: Env = sharedTemporal()) {
    super(env);
  }

  override async pawl(args: string[], env: Env = {}): Promise<Ended> {
    const { socketPath } = inject("shared");
    const sent = request({ socketPath, method: "POST", agent: false, signal: this.#closing.signal });
    sent.end(JSON.stringify({ args, env: this.environment(env), cwd: this.folder }));
    const [response] = await once(sent, "response");
    return (await json(response)) as Ended;
  }

  override close(): Promise<void> {
    this.#closing.abort();
    return super.close();
  }
}
