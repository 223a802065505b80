import { codeOf, messageOf } from "../core/errors.js";
import type { Exchange } from "./transport.js";

/** What a person must change before the endpoint will answer. */
export type Repair = "key" | "quota" | "model" | "address" | "certificate" | "content" | "request";

/** Why a send brought no reply. `said` may hold a key: scrub it before it is cut or shown. */
export type Fault = { said: string; free: boolean } & (
  | { kind: "passing" }
  | { kind: "busy"; retryAfterMs: number | null }
  | { kind: "overflow" }
  | { kind: "lasting"; repair: Repair }
);

/** Gemini's passing 429 also speaks of quota and billing, so those words alone are not enough. */
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits?|funds)|billing_(hard_limit|not_active)|credit balance is too low|budget[_ ](has been )?exceeded|ExceededBudget/i;
const OVERFLOW = new RegExp(
  [
    "context[_ ]?(length|window|size|limit)[_ ]?(has been |was |is )?exceeded",
    "maximum (context|prompt) length",
    "(exceeds?|exceeded|longer than|greater than|larger than)[^.]{0,40}(context[_ ](length|window|size|limit)|model length|token limit)",
    "context length (of|is) only",
    "(prompt|input) is too long",
    "input token count.{0,40}exceeds",
    "reduce the length of the (messages|input|prompt)",
    "`inputs` tokens \\+ `max_new_tokens` must be",
  ].join("|"),
  "i",
);
/** An account's allowance also "exceeds a token limit". Read as an overflow, an outage would become a score. */
const ALLOWANCE =
  /rate[_ -]?limit|quota|\b(per|a) (min|minute|hour|day|month)\b|\b(hourly|daily|weekly|monthly|TP[MD])\b/i;
/** A chat template's refusal, which some servers send with status 500. Asking again would not change it. */
const TEMPLATE = /roles must alternate/i;
const BAD_KEY = /api[_ ]key[_ ](is )?(not valid|invalid|expired)|(invalid|incorrect|valid)[_ ]api[_ ]key/i;
const NO_MODEL =
  /model_not_found|(invalid|unknown) model|not a valid model|model.{0,80}(not exist|not found)/i;
const FILTERED =
  /content_filter|content_policy|ContentPolicyViolation|invalid_prompt|data_inspection_failed/i;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const BAD_CERTIFICATE = /CERT|UNABLE_TO_VERIFY|WRONG_VERSION_NUMBER/;
/** A proxy gave up waiting, while the model behind it may have gone on and been paid. */
const PROXY_TIMEOUTS = [504, 524];

export function faultOf(exchange: Exchange, timeoutSeconds: number): Fault {
  if (exchange.kind === "timeout") {
    return { kind: "passing", said: `no answer within the timeout of ${timeoutSeconds} s`, free: false };
  }
  return exchange.kind === "lost" ? connectionFault(exchange.error) : responseFault(exchange);
}

function connectionFault(error: unknown): Fault {
  const code = codeOf(error) ?? "";
  const said = `the connection failed (${messageOf(error) || code})`;
  if (BAD_CERTIFICATE.test(code)) return { kind: "lasting", repair: "certificate", said, free: true };
  const connecting = error instanceof AggregateError || said.includes("(connect ");
  return { kind: "passing", said, free: connecting || NEVER_CONNECTED.test(code) };
}

function responseFault({ status, headers, body }: Extract<Exchange, { kind: "response" }>): Fault {
  const words = wordsOf(body);
  const free = status >= 300 && !PROXY_TIMEOUTS.includes(status);
  const said = `HTTP ${status}${status < 300 ? " without a reply" : ""}${words === "" ? "" : `: ${words}`}`;
  const lasting = (repair: Repair): Fault => ({ kind: "lasting", repair, said, free });

  if (status >= 300 && status < 400) {
    return { ...lasting("address"), said: `HTTP ${status}, a redirect to ${headers.get("location")}` };
  }
  if (status === 402 || (status >= 400 && status < 500 && NO_CREDIT.test(words))) return lasting("quota");
  if (status === 401 || status === 403) return lasting("key");
  const retryAfterMs = retryAfter(headers);
  if (status === 429) return { kind: "busy", retryAfterMs, said, free };
  if (OVERFLOW.test(words) && !ALLOWANCE.test(words)) return { kind: "overflow", said, free };
  if (status >= 400 && TEMPLATE.test(words)) return lasting("request");
  if (status < 300 || status >= 500 || [408, 409, 425, 499].includes(status)) {
    return retryAfterMs === null
      ? { kind: "passing", said, free }
      : { kind: "busy", retryAfterMs, said, free };
  }
  if (BAD_KEY.test(words)) return lasting("key");
  if (FILTERED.test(words)) return lasting("content");
  if (status === 404 || NO_MODEL.test(words)) return lasting("model");
  return lasting(status === 405 || status === 407 ? "address" : "request");
}

/** An error's message and codes, in whichever shape the server gave them. */
function wordsOf(body: unknown): string {
  if (typeof body !== "object" || body === null) return String(body ?? "");
  const { error, message, detail, code, type, param, metadata }: Record<string, unknown> = {
    ...(Array.isArray(body) ? body[0] : body),
  };
  if (typeof error === "object" && error !== null) return wordsOf(error);
  const text = message ?? error ?? detail;
  if (typeof text !== "string") return JSON.stringify(body);
  // OpenRouter keeps the provider's own error in `metadata`.
  const labels = [type, code, param, metadata && JSON.stringify(metadata)];
  const kept = new Set(labels.filter((label) => typeof label === "string" && label !== ""));
  return kept.size === 0 ? text : `${text} (${[...kept].join(", ")})`;
}

function retryAfter(headers: Headers): number | null {
  const given = headers.get("retry-after") ?? "";
  // A date is measured against the server's clock, in case ours is wrong.
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const waits = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - now,
  ].filter(Number.isFinite);
  return waits[0] === undefined ? null : Math.max(waits[0], 0);
}
