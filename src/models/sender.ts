import { BackOff } from "../core/back-off.js";
import type { Billed, CallHooks, Estimate, HttpAnswer } from "../core/chat.js";
import { awakeMs, sleepAwake } from "../core/clock.js";
import type { ModelSettings } from "../core/experiment.js";
import type { Scrubber } from "../core/secrets.js";
import { shortLine } from "../core/text.js";
import { billFor, costAt, type Tariff, tariffOf } from "../experiment/prices.js";
import type { Completion } from "./apis/api.js";
import { apiOf } from "./apis/index.js";
import { FINISH_REASONS } from "./error-forms.js";
import { type Fault, faultOf } from "./faults.js";
import { endpointDown, endpointName } from "./holds.js";
import type { Limiter } from "./limiter.js";
import { createTransport, type Exchange } from "./transport.js";
import type { Caller } from "./ways-out.js";

/** A run that is told to wait longer than this, and than its outage, holds rather than seem to hang. */
const LONGEST_RETRY_AFTER_MS = 15 * 60_000;
const CHARS_PER_TOKEN = 4;
const USUAL_COMPLETION_TOKENS = 256;
const LONGEST_QUOTE = 500;

export interface SenderOptions {
  caller: Caller;
  key: string;
  outageSeconds: number;
  limiter: Limiter;
  scrub: Scrubber;
  closed: AbortSignal;
}

export interface Answered {
  completion: Completion;
  /** The provider's whole reply as JSON, with no key hidden yet. */
  body: string;
  billed: Billed;
  ms: number;
}

/** A fault that sending again would not change. Its reservation stands: the caller settles or refunds it. */
export interface Refused {
  /** Its words are fit to store and to print. */
  fault: Fault;
  /** What a reply that ended in the fault cost. */
  billed?: Billed;
  /** What the endpoint sent, with no key hidden yet. */
  response?: HttpAnswer;
  ms: number;
}

/** Sends one role's request bodies within its endpoint's limits, and again after each passing fault. */
export function createSender({ caller, key, outageSeconds, limiter, scrub, closed }: SenderOptions) {
  const { role, settings } = caller;
  const transport = createTransport(settings, key);
  const outageMs = outageSeconds * 1000;
  const longestWaitMs = Math.max(outageMs, LONGEST_RETRY_AFTER_MS);
  const waitsOf = (hooks: CallHooks) => AbortSignal.any([hooks.signal, closed]);
  let tariff: Promise<Tariff | null> | undefined;
  function prepare(): Promise<Tariff | null> {
    tariff ??= Promise.all([tariffOf(settings), transport.ready()]).then(([rates]) => rates);
    return tariff;
  }
  /** When the latest request that got a reply was sent. */
  let answeredSendAt = -Infinity;

  async function send(
    body: string,
    hooks: CallHooks,
    headers: Record<string, string>,
  ): Promise<Answered | Refused> {
    let failingSince: number | undefined;
    for (const backOff = new BackOff(); ; ) {
      const backOffMs = backOff.nextMs();
      const sent = await sendOnce(body, headers, hooks, backOffMs);
      if (!("fault" in sent) || !["passing", "busy"].includes(sent.fault.means)) return sent;

      const { means, said, free, retryAfterMs: askedMs = 0 } = sent.fault;
      if (free) await hooks.refund();
      failingSince ??= awakeMs();
      // An endpoint that answers others is busy, not down.
      if (means === "busy") failingSince = Math.max(failingSince, limiter.answeredAt);
      const leftMs = failingSince + outageMs - awakeMs();
      if (askedMs > longestWaitMs) {
        throw endpointDown(
          caller,
          "run",
          `asks for a wait of ${Math.ceil(askedMs / 60_000)} minutes: ${said}`,
        );
      }
      if (leftMs <= 0) {
        const scope = answeredSendAt > failingSince ? "episode" : "run";
        throw endpointDown(caller, scope, `has failed for ${outageSeconds} s. Last: ${said}`);
      }
      hooks.waiting?.();
      await hooks.retrying(`The ${endpointName(role, settings)} failed: ${said}`);
      await sleepAwake(Math.min(askedMs > 0 ? 0 : backOffMs, leftMs), waitsOf(hooks));
    }
  }

  async function sendOnce(
    body: string,
    headers: Record<string, string>,
    hooks: CallHooks,
    backOffMs: number,
  ): Promise<Answered | Refused> {
    const rates = await prepare();
    const estimate = estimateOf(body, settings, rates);
    hooks.signal.throwIfAborted();
    closed.throwIfAborted();
    if (!limiter.tryEnter(estimate.tokens)) {
      hooks.waiting?.();
      await limiter.enter(estimate.tokens, waitsOf(hooks));
    }
    let spent = 0;
    try {
      await hooks.reserve(estimate);
      const start = awakeMs();
      const sent = read(await transport.post(body, headers), rates, start);
      const tokens = sent.billed?.tokens;
      if (!("fault" in sent && sent.fault.free))
        spent = tokens ? tokens.prompt + tokens.completion : estimate.tokens;
      if (!("fault" in sent)) {
        limiter.answeredAt = awakeMs();
        answeredSendAt = Math.max(answeredSendAt, start);
        return sent;
      }
      closed.throwIfAborted();
      // Before the place is given back, so that no waiting call slips in.
      const pauseMs = sent.fault.retryAfterMs ?? Math.min(backOffMs, outageMs);
      if (sent.fault.means === "busy" && pauseMs <= longestWaitMs) limiter.pause(pauseMs);
      return { ...sent, fault: { ...sent.fault, said: quote(sent.fault.said) } };
    } finally {
      limiter.leave(spent - estimate.tokens);
    }
  }

  function read(exchange: Exchange, rates: Tariff | null, start: number): Answered | Refused {
    const ms = awakeMs() - start;
    const isOk = exchange.kind === "response" && exchange.status < 300;
    const completion = isOk && apiOf(settings).read(exchange.body, exchange.text);
    const response =
      exchange.kind === "response" ? { status: exchange.status, body: exchange.text } : undefined;
    if (!isOk || !completion) return { fault: faultOf(exchange), response, ms };
    const billed = billFor(completion.tokens, rates, settings.price ? null : completion.billedUsd);
    const { finishReason } = completion;
    const means = FINISH_REASONS.find(({ reason }) => reason.test(finishReason ?? ""))?.means;
    if (means && means !== "length") {
      return {
        fault: { means, said: `the reply ended with ${finishReason}`, free: false },
        billed,
        response,
        ms,
      };
    }
    return {
      completion: { ...completion, finishReason: means ?? finishReason },
      body: exchange.text,
      billed,
      ms,
    };
  }

  /** An endpoint's words, fit to store and to print. Scrubbed first: a key that was cut in two would slip by. */
  function quote(said: string): string {
    return shortLine(scrub.error(said), LONGEST_QUOTE);
  }

  return { prepare, send, close: transport.close };
}

function estimateOf(body: string, { params }: ModelSettings, tariff: Tariff | null): Estimate {
  const prompt = Math.ceil(body.length / CHARS_PER_TOKEN);
  const most = Number(params.max_completion_tokens ?? params.max_tokens);
  const completion = most > 0 ? Math.min(Math.ceil(most), USUAL_COMPLETION_TOKENS) : USUAL_COMPLETION_TOKENS;
  return {
    tokens: prompt + completion,
    usd: tariff ? costAt(tariff.price, { prompt, completion, cached: 0 }) : 0,
  };
}
