import type { Answer, CallHooks, ChatRequest } from "../core/chat.js";
import type { Role } from "../core/experiment.js";
import type { JsonObject } from "../core/json.js";
import type { Rules } from "../core/rules.js";
import { withoutProvider } from "../experiment/providers.js";
import { apiOf } from "./apis/index.js";
import { Blame } from "./blame.js";
import { createCacheGate } from "./cache-gate.js";
import { adaptationFor, changeOf, type Dialect, inDialect } from "./dialect.js";
import { endpointName, promptsAreCut } from "./holds.js";
import { createRelay } from "./relayed.js";
import { replyOf } from "./reply.js";
import { type Answered, createSender, type Refused, type SenderOptions } from "./sender.js";
import { withSafeNames } from "./tool-names.js";
import { TruncationCheck } from "./truncation.js";
import { maxTokensKey } from "./ways-out.js";
import { parametersOf } from "./wire.js";

export type ModelClient = ReturnType<typeof createModelClient>;

function lacksModel(sent: Answered | Refused): boolean {
  if (!("fault" in sent) || !sent.fault.free) return false;
  const { means, said } = sent.fault;
  return (
    means === "model" ||
    (means === "route" && /model/i.test(said)) ||
    (means === "request" && /model (name|id)/i.test(said))
  );
}

/** One role's model: writes each request in its API, and turns what comes back into an answer or a hold. */
export function createModelClient(
  options: SenderOptions & { rules: Rules; replied(): Promise<readonly Role[]> },
) {
  const { caller, rules, scrub } = options;
  const { role, settings } = caller;
  const api = apiOf(settings);
  const sender = createSender(options);
  const blame = new Blame(caller, options.replied);
  const truncation = new TruncationCheck();
  const whenCached = createCacheGate();
  const reported = new Set<string>();
  const learned: Dialect = {};
  /** The name by which the endpoint knows the model. */
  let knownAs = settings.model;

  async function send(given: ChatRequest, hooks: CallHooks): Promise<{ answer: Answer; ms: number }> {
    const { request, realName } = withSafeNames(
      given.tools?.length === 0 ? { ...given, tools: undefined } : given,
    );
    if (request.form && !settings.api && request.messages.some((message) => "passBack" in message))
      await report("its own reasoning was sent back, which `tau2 run` does not do", hooks);
    const [first] = request.messages;
    const sendNow = () => sendByEitherName(request, hooks);
    const sharesPrefix = api.marksCache(settings.model) && role === "target" && first?.role === "system";
    const sent = await (sharesPrefix ? whenCached(first.content, hooks.signal, sendNow) : sendNow());
    if ("fault" in sent) {
      const conversation = JSON.stringify(request.messages.at(-1));
      return { answer: await blame.answerTo(sent, conversation, hooks), ms: sent.ms };
    }
    if (settings.embeds) {
      // The text is Pawl's own base64, which a short key could match by chance.
      return {
        answer: replyOf(sent, { role, request, rules, scrub: (text) => text, realName }),
        ms: sent.ms,
      };
    }
    holdIfCut(
      sent,
      () => request.messages.map(({ content }) => content).join("") + JSON.stringify(request.tools ?? []),
    );
    // llama.cpp's Responses API calls a reply complete though it was cut off.
    const { finishReason, tokens } = sent.completion;
    const isFull = tokens && tokens.completion >= Number(settings.params[maxTokensKey(settings)]);
    if (settings.api === "responses" && finishReason === "stop" && isFull)
      sent.completion.finishReason = "length";
    // Under the first rules Chat Completions got no reasoning back, and it was the only API.
    if (!rules.passesReasoningBack && !settings.api) sent.completion.passBack = null;
    return { answer: replyOf(sent, { role, request, rules, scrub: scrub.reply, realName }), ms: sent.ms };
  }

  function holdIfCut({ completion }: Answered, prompt: () => string): void {
    const evidence = settings.checkTruncation !== false && truncation.evidence(prompt, completion);
    if (evidence) throw promptsAreCut(caller, evidence);
  }

  /** A router wants `anthropic/…` whole. A gateway to the provider itself knows the model only without that prefix. */
  async function sendByEitherName(request: ChatRequest, hooks: CallHooks): Promise<Answered | Refused> {
    const [name, bare] = [knownAs, withoutProvider(settings.model)];
    const first = await sendInDialect(name, request, hooks);
    if (settings.provider !== null || name === bare || !lacksModel(first)) return first;
    await hooks.refund();
    const second = await sendInDialect(bare, request, hooks);
    if (lacksModel(second)) return first;
    knownAs = bare;
    await report("the model's name was sent without its provider's prefix", hooks);
    return second;
  }

  /** Sends again in another form for as long as a refusal asks for one that Pawl may give. */
  async function sendInDialect(
    model: string,
    request: ChatRequest,
    hooks: CallHooks,
  ): Promise<Answered | Refused> {
    for (let dialect = { ...learned }; ; ) {
      const params = { ...(await paramsFor(request, dialect, hooks)), model };
      const sent = await sendBody(api.write(params, inDialect(dialect, request), dialect), hooks);
      if (!("fault" in sent) || sent.fault.means !== "request") return sent;
      const { said, free } = sent.fault;
      const adaptation = adaptationFor(dialect, { ...request, params, said });
      if (!adaptation) return sent;
      // Reasoning that one conversation may not send back is no reason to drop the others'.
      if (adaptation !== "noReasoning") learned[adaptation] = true;
      dialect = { ...dialect, ...learned, [adaptation]: true };
      if (free) await hooks.refund();
      await report(changeOf(adaptation), hooks);
      await hooks.retrying(`The ${endpointName(role, settings)} asked for another form of request: ${said}`);
    }
  }

  /** Sends a finished body in the role's API, with its limits, retries and cost. */
  async function sendBody(body: string, hooks: CallHooks, headers = {}): Promise<Answered | Refused> {
    blame.inFlight++;
    const sent = await sender.send(body, hooks, headers).finally(() => blame.inFlight--);
    if (!("fault" in sent)) blame.noteAnswer();
    return sent;
  }

  async function paramsFor(request: ChatRequest, { noSeed }: Dialect, hooks: CallHooks): Promise<JsonObject> {
    const params = parametersOf(settings, request);
    if (noSeed) delete params.seed;
    for (const key of api.lacks(params)) {
      delete params[key];
      await report(`${key} was left out`, hooks);
    }
    return settings.stream ? { ...params, stream: true } : params;
  }

  async function report(change: string, hooks: CallHooks): Promise<void> {
    if (reported.has(change)) return;
    await hooks.changed?.(change);
    reported.add(change);
  }

  const relay = createRelay({ settings, rules, scrub, blame, sendBody, holdIfCut, report });
  return { prepare: sender.prepare, send, relay, close: sender.close };
}
