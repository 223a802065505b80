import { APIConnectionError, APIError, type ClientOptions, OpenAI } from "openai";
import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { awakeMs } from "../core/clock.js";
import { SetupError } from "../core/errors.js";
import type { ModelSettings } from "../core/experiment.js";

/** What came of one send. */
export type Exchange =
  | { kind: "response"; status: number; headers: Headers; body: unknown }
  | { kind: "lost"; error: unknown }
  | { kind: "timeout" };

/** One role's connections to its endpoint. It sends once: it never retries, and follows no redirect. */
export interface Transport {
  post(body: string): Promise<Exchange>;
  /** Ends the requests in flight. */
  close(): Promise<void>;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export function createTransport(settings: ModelSettings, key: string): Transport {
  const { baseUrl, apiVersion, timeoutSeconds } = settings;
  const dispatcher = dispatcherFor(new URL(baseUrl));
  const client = new Client({
    baseURL: baseUrl,
    defaultQuery: apiVersion ? { "api-version": apiVersion } : undefined,
    apiKey: "replaced by the headers below",
    fetch: fetchThrough(dispatcher),
  });
  const headers = {
    ...settings.headers,
    // Azure's dated API takes its key in a header of its own.
    authorization: key && !apiVersion ? `Bearer ${key}` : null,
    "api-key": key && apiVersion ? key : null,
    "content-type": "application/json",
    "accept-encoding": "identity",
    "x-stainless-timeout": null,
  };

  return {
    async post(body) {
      const { signal, cancel } = deadline(timeoutSeconds * 1000);
      try {
        const response = await client.post("/chat/completions", { body, headers, signal }).asResponse();
        return {
          kind: "response",
          status: response.status,
          headers: response.headers,
          body: parsed(await response.text()),
        };
      } catch (error) {
        if (signal.aborted) return { kind: "timeout" };
        if (error instanceof APIConnectionError && error.cause instanceof Lost) {
          return { kind: "lost", error: error.cause.original };
        }
        if (error instanceof APIError && error.status && error.headers) {
          return { kind: "response", status: error.status, headers: error.headers, body: error.error };
        }
        return { kind: "lost", error };
      } finally {
        cancel();
      }
    },
    close: () => dispatcher.destroy(),
  };
}

function dispatcherFor({ hostname }: URL): Dispatcher {
  const options = { maxResponseSize: 64 * 2 ** 20 };
  if (LOOPBACK.test(hostname)) return new Agent(options);
  try {
    return new EnvHttpProxyAgent({ ...options, proxyTunnel: false });
  } catch {
    // The error would quote the address, which may hold a password.
    throw new SetupError("HTTP_PROXY or HTTPS_PROXY is not a proxy's URL. Write it as http://HOST:PORT.");
  }
}

/** The `openai` client, with no retries or timeout of its own and nothing from OPENAI_* variables. */
class Client extends OpenAI {
  constructor(options: ClientOptions) {
    super({
      ...options,
      maxRetries: 0,
      timeout: LONGEST_TIMER_MS,
      logLevel: "off",
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
    });
    // No option turns OPENAI_CUSTOM_HEADERS off, and it may hold a key for another endpoint.
    this._options.defaultHeaders = undefined;
  }

  /** Keeps the whole body. The client keeps only its `error`, which many servers do not have. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ) {
    return new APIError(status, body ?? { message: text }, undefined, headers);
  }
}

/** Carries a connection's error past the client, which drops the cause of any that mentions a timeout. */
class Lost extends Error {
  constructor(readonly original: unknown) {
    super("The connection failed.");
  }
}

/** The part of `fetch` that the client uses. It reads the whole body, so that a cut one is a failed send. */
function fetchThrough(dispatcher: Dispatcher): NonNullable<ClientOptions["fetch"]> {
  return async (input, init) => {
    const url = new URL(String(input));
    try {
      const { statusCode, headers, body } = await dispatcher.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: "POST",
        headers: Object.fromEntries(init?.headers as Headers),
        body: init?.body as string,
        signal: init?.signal,
        // undici's own timeouts would end an answer at 300 s.
        headersTimeout: 0,
        bodyTimeout: 0,
      });
      const text = await body.text();
      const kept = ["retry-after", "retry-after-ms", "date", "location"].flatMap((name) =>
        headers[name] === undefined ? [] : [[name, String(headers[name])]],
      );
      return new Response(text || null, { status: statusCode, headers: Object.fromEntries(kept) });
    } catch (error) {
      throw new Lost(error);
    }
  };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Aborts after `ms` of waking time. */
function deadline(ms: number): { signal: AbortSignal; cancel(): void } {
  const controller = new AbortController();
  const end = awakeMs() + ms;
  const check = () => {
    const left = end - awakeMs();
    if (left > 0) timer = setTimeout(check, Math.min(left, LONGEST_TIMER_MS));
    else controller.abort();
  };
  let timer = setTimeout(check, Math.min(ms, LONGEST_TIMER_MS));
  return { signal: controller.signal, cancel: () => clearTimeout(timer) };
}
