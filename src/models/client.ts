import type { Answer, CallHooks, ChatRequest, Estimate } from "../core/chat.js";
import { awakeMs, sleepAwake } from "../core/clock.js";
import type { ModelSettings, Role } from "../core/experiment.js";
import type { Scrubber } from "../core/secrets.js";
import { costAt, type Tariff, tariffOf } from "../experiment/prices.js";
import { readCompletion } from "./completion.js";
import { adapt, PLAIN } from "./dialect.js";
import { type Fault, faultOf } from "./faults.js";
import { endpointDown, endpointName, endpointRefused } from "./holds.js";
import type { Limiter } from "./limiter.js";
import { createTransport } from "./transport.js";
import { wireForm } from "./wire.js";

const FIRST_BACK_OFF_MS = 200;
const LONGEST_BACK_OFF_MS = 10_000;
/** A run that is told to wait longer than this, and than its outage, holds rather than seem to hang. */
const LONGEST_RETRY_AFTER_MS = 15 * 60_000;
const CHARS_PER_TOKEN = 4;
const USUAL_COMPLETION_TOKENS = 256;
const LONGEST_QUOTE = 500;

export interface ModelClientOptions {
  role: Role;
  settings: ModelSettings;
  key: string;
  outageSeconds: number;
  limiter: Limiter;
  scrub: Scrubber;
  closed: AbortSignal;
}

type Sent = { answer: Answer; ms: number } | { fault: Exclude<Fault, { kind: "overflow" }> };

/** One role's line to its model: the only place where a model call is sent, or sent again. */
export function createModelClient({
  role,
  settings,
  key,
  outageSeconds,
  limiter,
  scrub,
  closed,
}: ModelClientOptions) {
  const transport = createTransport(settings, key);
  const outageMs = outageSeconds * 1000;
  const patienceMs = Math.max(outageMs, LONGEST_RETRY_AFTER_MS);
  const waitsOf = (hooks: CallHooks) => AbortSignal.any([hooks.signal, closed]);
  let tariff: Promise<Tariff | null> | undefined;
  let dialect = PLAIN;

  async function send(request: ChatRequest, hooks: CallHooks): Promise<{ answer: Answer; ms: number }> {
    let failingSince: number | undefined;
    for (let failures = 0; ; failures++) {
      const used = dialect;
      const backOffMs =
        Math.min(FIRST_BACK_OFF_MS * 2 ** failures, LONGEST_BACK_OFF_MS) * (1 - Math.random() / 4);
      const sent = await sendOnce(wireForm(settings, request, used), hooks, backOffMs);
      if ("answer" in sent) return sent;

      const { fault } = sent;
      const said = quote(fault.said);
      if (fault.kind === "lasting") {
        const change = fault.repair === "request" ? adapt(used, settings, request, fault.said) : null;
        if (!change) throw endpointRefused(role, settings, fault.repair, said);
        dialect = { ...dialect, ...change };
        await hooks.retrying(
          `The ${endpointName(role, settings)} asked for another form of request: ${said}`,
        );
        continue;
      }

      failingSince ??= awakeMs();
      // An endpoint that answers others is busy, not down.
      if (fault.kind === "busy") failingSince = Math.max(failingSince, limiter.answeredAt);
      const leftMs = failingSince + outageMs - awakeMs();
      const askedMs = fault.kind === "busy" ? (fault.retryAfterMs ?? 0) : 0;
      if (askedMs > patienceMs) {
        throw endpointDown(
          role,
          settings,
          `asks for a wait of ${Math.ceil(askedMs / 60_000)} minutes: ${said}`,
        );
      }
      if (leftMs <= 0) throw endpointDown(role, settings, `has failed for ${outageSeconds} s. Last: ${said}`);
      await hooks.retrying(`The ${endpointName(role, settings)} failed: ${said}`);
      await sleepAwake(Math.min(askedMs > 0 ? 0 : backOffMs, leftMs), waitsOf(hooks));
    }
  }

  async function sendOnce(body: string, hooks: CallHooks, backOffMs: number): Promise<Sent> {
    tariff ??= tariffOf(settings);
    const rates = await tariff;
    const estimate = estimateOf(body, settings, rates);
    hooks.signal.throwIfAborted();
    closed.throwIfAborted();
    if (!limiter.tryEnter(estimate.tokens)) await limiter.enter(estimate.tokens, waitsOf(hooks));
    let spent = 0;
    try {
      await hooks.reserve(estimate);
      const start = awakeMs();
      const exchange = await transport.post(body);
      const end = awakeMs();
      const reply =
        exchange.kind === "response" && exchange.status < 300 && readCompletion(exchange.body, scrub.reply);
      if (reply) {
        const { tokens } = reply;
        spent = tokens ? tokens.prompt + tokens.completion : estimate.tokens;
        limiter.answeredAt = end;
        return {
          answer: { ...reply, costUsd: tokens && rates ? rates.cost(tokens) : null },
          ms: end - start,
        };
      }
      closed.throwIfAborted();
      const fault = faultOf(exchange, settings.timeoutSeconds);
      // Before the place is given back, so that no waiting call slips in.
      if (fault.kind === "busy") {
        const pauseMs = fault.retryAfterMs ?? Math.min(backOffMs, outageMs);
        if (pauseMs <= patienceMs) limiter.pause(pauseMs);
      }
      if (fault.free) await hooks.refund();
      else spent = estimate.tokens;
      if (fault.kind !== "overflow") return { fault };
      return { answer: { kind: "overflow", message: quote(fault.said) }, ms: end - start };
    } finally {
      limiter.leave(spent - estimate.tokens);
    }
  }

  /** An endpoint's words, fit to store and to print. Scrubbed first: a key that was cut in two would slip by. */
  function quote(said: string): string {
    const words = scrub
      .error(said)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim();
    return words.length > LONGEST_QUOTE ? `${words.slice(0, LONGEST_QUOTE)}…` : words;
  }

  return { send, close: transport.close };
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
