import { codeOf, messageOf } from "../core/errors.js";
import { isObject, type JsonObject, parseJson } from "../core/json.js";
import { printed } from "./apis/api.js";
import { ERROR_FORMS, type Meaning } from "./error-forms.js";
import type { Exchange } from "./transport.js";

/** Why a send brought no reply. */
export interface Fault {
  means: Meaning;
  /** It may hold a key: hide that before this is cut or shown. */
  said: string;
  /** The send is known to have cost nothing. */
  free: boolean;
  retryAfterMs?: number;
}

const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const BAD_CERTIFICATE = /CERT|UNABLE_TO_VERIFY|WRONG_VERSION_NUMBER/;
/** A proxy gave up waiting, while the model behind it may have gone on and been paid. */
const PROXY_TIMEOUTS = [504, 524];
/** Further on, a long error is mostly a copy of the request, whose words prove nothing. */
const MESSAGE_START = 1000;

export function faultOf(exchange: Exchange): Fault {
  if (exchange.kind === "response") return responseFault(exchange);
  if (exchange.kind === "failed") return { means: exchange.means, said: exchange.said, free: false };
  const code = codeOf(exchange.error) ?? "";
  const said = `the connection failed (${messageOf(exchange.error) || code})`;
  if (BAD_CERTIFICATE.test(code)) return { means: "certificate", said, free: true };
  const connecting = exchange.error instanceof AggregateError || said.includes("(connect ");
  return { means: "passing", said, free: connecting || NEVER_CONNECTED.test(code) };
}

function responseFault({ status, headers, body }: Extract<Exchange, { kind: "response" }>): Fault {
  const free = status >= 300 && !PROXY_TIMEOUTS.includes(status);
  if (status >= 300 && status < 400) {
    return { means: "address", said: `HTTP ${status}, a redirect to ${headers.location}`, free };
  }
  const { message, codes, param } = errorIn(body);
  const labels = [...new Set([...codes, ...param])].join(", ");
  const words = `${message}${labels && ` (${labels})`}`;
  const said = `HTTP ${status}${status < 300 ? " without a reply" : ""}${words && `: ${words}`}`;

  const meant = status < 300 ? statusIn(codes) : status;
  const form = ERROR_FORMS.find(
    (row) =>
      (row.status?.includes(meant) ?? true) &&
      (!row.code || codes.some((code) => row.code?.test(code))) &&
      (row.message?.test(message.slice(0, MESSAGE_START)) ?? true),
  );
  const means = form?.means ?? (meant >= 400 && meant < 500 ? "request" : "passing");
  const retryAfterMs = retryAfter(headers);
  return {
    means: means === "passing" && retryAfterMs !== undefined ? "busy" : means,
    said,
    free,
    retryAfterMs,
  };
}

/** An error that comes after the headers, as in a stream, has status 200 and tells its real one in the body. */
function statusIn(codes: readonly string[]): number {
  const stated = codes.find((code) => /^[45]\d\d$/.test(code));
  return Number(stated ?? (codes.includes("invalid_request_error") ? 400 : 200));
}

/** An error's message, type and code, in whichever shape the server gave them. */
function errorIn(body: unknown, depth = 0): { message: string; codes: string[]; param: string[] } {
  const outer = Array.isArray(body) ? body[0] : body;
  if (!isObject(outer) || depth > 3) return { message: printed(body) ?? "", codes: [], param: [] };
  const [choice] = Array.isArray(outer.choices) ? outer.choices : [];
  const inner = outer.error ?? (isObject(choice) ? choice.error : undefined);
  if (isObject(inner)) return errorIn(inner, depth + 1);

  // OpenRouter keeps the provider's own error in `metadata`.
  const metadata: JsonObject = isObject(outer.metadata) ? outer.metadata : {};
  const raw = typeof metadata.raw === "string" ? (parseJson(metadata.raw) ?? metadata.raw) : metadata.raw;
  const provider = errorIn(raw, depth + 1);
  const texts = (...values: unknown[]): string[] =>
    values.flatMap((value) =>
      (typeof value === "string" && value) || typeof value === "number" ? `${value}` : [],
    );
  const [own = printed(outer) ?? ""] = texts(outer.message, inner, outer.detail);
  return {
    message: [own, provider.message].filter(Boolean).join(": "),
    codes: [...texts(outer.type, outer.code, outer.status, metadata.error_type), ...provider.codes],
    param: texts(outer.param),
  };
}

function retryAfter(headers: Record<string, string | undefined>): number | undefined {
  const given = headers["retry-after"] ?? "";
  // A date is measured against the server's clock, in case ours is wrong.
  const now = Date.parse(headers.date ?? "") || Date.now();
  const [wait] = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    /^[\d.]+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - now,
  ].filter(Number.isFinite);
  return wait === undefined ? undefined : Math.max(wait, 0);
}
