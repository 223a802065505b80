import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { Agent, EnvHttpProxyAgent, fetch, type RequestInit } from "undici";

export interface Sockets {
  fetch: FetchLike;
  close(): Promise<void>;
}

/**
 * One session's sockets. Node's own fetch would give up after 300 s whatever the desk says, and would keep a
 * listener on the SDK's single abort signal for each request of a run that lasts days.
 */
export function socketsFor({ hostname }: URL, timeoutSeconds: number): Sockets {
  // Just after the SDK's own timeout, which explains itself better.
  const options = { headersTimeout: (timeoutSeconds + 1) * 1000, bodyTimeout: 0 };
  const isLocal = hostname === "localhost" || hostname === "[::1]" || hostname.startsWith("127.");
  const dispatcher = isLocal ? new Agent(options) : new EnvHttpProxyAgent(options);
  return {
    // The two sets of fetch types describe the same objects.
    fetch: (url, init) =>
      fetch(url, { ...(init as RequestInit), signal: null, dispatcher }) as Promise<Response>,
    close: () => dispatcher.destroy(),
  };
}
