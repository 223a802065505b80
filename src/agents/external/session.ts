import { EventEmitter, on, once } from "node:events";
import { awakeMs, sleepAwake } from "../../core/clock.js";
import { HoldError } from "../../core/hold.js";
import type { Call, Move } from "../../core/target.js";
import { CatchUp } from "./catch-up.js";
import { type AgentAnswer, AgentLost, type Channel, type Urls } from "./channel.js";
import type { Conversation } from "./conversation.js";
import { type Incoming, openAddress } from "./listener.js";
import { McpUrl, type ToolAnswer } from "./mcp-url.js";
import { ModelUrl } from "./model-url.js";
import { noteAnswer } from "./outage.js";
import { Relay } from "./relay.js";
import { Watch } from "./watch.js";

/** An agent that left a call behind after so long a wait for Pawl gave up on it, which is not its fault. */
const LONG_WAIT_MS = 250;
/**
 * At the end of the record, only time tells an equal write made side by side, which had joined the recorded one,
 * from one made after its answer, which is new. So that answer takes this long.
 */
const OVERLAP_MS = 500;

interface Link {
  urls: Urls;
  channel: Channel;
  closeAddress(): void;
}

type Event = { move: Move; served?(): void } | { failure: unknown };

/** One drive of a conversation, from its top: two addresses, and the agent's requests turned into moves. */
export class Session {
  readonly relay: Relay;
  readonly #id: string;
  readonly #emitter = new EventEmitter().setMaxListeners(0);
  readonly #events = on(this.#emitter, "event") as AsyncIterableIterator<[Event], never>;
  readonly #closing = new AbortController();
  readonly #catchUp: CatchUp;
  readonly #watch: Watch;
  readonly #model: ModelUrl;
  readonly #mcp: McpUrl;
  #link: Promise<Link> | undefined;
  #inTurn = false;
  /** Tells the agent the result of the call that the benchmark is serving. */
  #served: (() => void) | undefined;

  constructor(private readonly conversation: Conversation) {
    const { episode, turns, identify } = conversation;
    this.#id = conversation.newId();
    this.#catchUp = new CatchUp(turns, episode.loop.modelCalls(), identify);
    this.#watch = new Watch(this.#catchUp, conversation.model.timeoutSeconds, this.#fail);
    this.#mcp = new McpUrl(
      () => conversation.scene.tools,
      (call) => this.#watch.serving(this.#toolCall(call).catch(this.#failAndWait)),
    );
    this.relay = new Relay(conversation, this.#catchUp, this.#watch, () => this.#mcp.used);
    this.#model = new ModelUrl(conversation.model.api ?? "chat", (request) =>
      this.#watch.serving(this.relay.answer(request)),
    );
  }

  /** The agent's next new move. The first call brings it through the turns that the record has. */
  async next(): Promise<Move> {
    const { signal } = this.conversation.episode;
    signal.throwIfAborted();
    const stop = (): void => this.#fail(signal.reason);
    signal.addEventListener("abort", stop);
    try {
      if (this.#served) this.#served();
      else this.#playTurns().catch(this.#fail);
      const [event] = (await this.#events.next()).value;
      if ("failure" in event) throw event.failure;
      this.#served = event.served;
      return event.move;
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  /** Ends the addresses and the agent's work. A model call in flight is paid for, so it is left to finish. */
  async close(): Promise<void> {
    this.#watch.stop();
    const link = await this.#link?.catch(() => undefined);
    link?.closeAddress();
    await link?.channel.close();
    this.#closing.abort();
    await this.relay.drain();
  }

  #emit(event: Event): void {
    this.#emitter.emit("event", event);
  }

  readonly #fail = (failure: unknown): void => this.#emit({ failure });

  /** The agent is not shown Pawl's trouble: its request waits until it has been cut off. */
  readonly #failAndWait = async (failure: unknown): Promise<never> => {
    this.#fail(failure);
    if (!this.#closing.signal.aborted) await once(this.#closing.signal, "abort");
    throw new Error("This conversation has ended.");
  };

  async #connect(): Promise<Link> {
    const serve = (incoming: Incoming): Promise<void> =>
      (/^\/mcp\/?$/.test(incoming.path) ? this.#mcp : this.#model).serve(incoming).catch(this.#failAndWait);
    const { url, close } = await openAddress(this.conversation.agent, serve);
    const urls = { model_url: `${url}/v1`, mcp_url: `${url}/mcp` };
    try {
      return { urls, channel: await this.conversation.connect(urls), closeAddress: close };
    } catch (error) {
      close();
      throw error;
    }
  }

  async #playTurns(): Promise<void> {
    this.#link ??= this.#connect();
    const { urls, channel } = await this.#link;
    for (;;) {
      this.#inTurn = true;
      const request = {
        conversation_id: this.#id,
        ...this.conversation.request(this.#catchUp.turn),
        ...urls,
      };
      const answer = await this.#watch.asking(channel.ask(request)).catch(async (failure: unknown) => {
        await this.#excuse(true);
        throw failure;
      });
      this.#inTurn = false;
      noteAnswer(this.conversation.episode);
      await this.#excuse("error" in answer);
      if (this.#catchUp.endTurn(answer)) return this.#emit({ move: moveOf(answer) });
      this.#watch.progressed();
    }
  }

  /** Throws if Pawl's own slowness, or a request that it does not serve, explains how the turn ended. */
  async #excuse(failed: boolean): Promise<void> {
    const tools = this.#mcp.undelivered.endTurn();
    const models = this.#model.undelivered.endTurn();
    const { unserved } = this.#model;
    this.#model.unserved = null;
    if (failed && unserved) throw new HoldError(unserved);
    if (!this.#catchUp.done) return;
    const left = await Promise.all([...models, ...(failed ? tools : [])]);
    if (left.some(({ waitedMs }) => waitedMs > LONG_WAIT_MS))
      throw new AgentLost("it gave up on a call for which Pawl kept it waiting", "conversation");
  }

  async #toolCall(call: Call): Promise<ToolAnswer> {
    if (!this.#inTurn)
      return { result: "Not sent. The turn has ended.", error: true, write: false, waitedMs: 0 };
    const recorded = this.#catchUp.toolCall(call);
    if (recorded) {
      this.#watch.progressed();
      if (recorded.write && this.#catchUp.inLastTurn) await sleepAwake(OVERLAP_MS);
      return { ...recorded, waitedMs: 0 };
    }
    await this.#watch.caughtUp(`called ${call.name} in a way that it did not before`);
    const begun = awakeMs();
    await new Promise<void>((served) => this.#emit({ move: { call }, served }));
    return { ...this.conversation.lastServed(), waitedMs: awakeMs() - begun };
  }
}

function moveOf(answer: AgentAnswer): Move {
  if ("error" in answer)
    return { ended: "protocol_fault", reason: `The agent gave an error: ${answer.error}` };
  return answer.text.trim() === ""
    ? { ended: "protocol_fault", reason: "The agent's text was empty." }
    : answer;
}
