import { Diverged } from "../../core/endings.js";
import { parseJson } from "../../core/json.js";
import type { Call, ModelCall } from "../../core/target.js";
import type { AgentAnswer } from "./channel.js";
import type { Identify } from "./identity.js";
import type { AgentTurn, ServedCall } from "./turns.js";

/** Bounds the old answers in a row for an agent that only repeats one request. */
const MOST_TWINS = 64;

const short = (text: string): string => JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);

/**
 * Brings an agent that starts from the top to where its conversation stands. It is answered from the record,
 * in whatever order it asks within a turn, and nothing here reaches a model or a tool.
 */
export class CatchUp {
  /** The turn that the agent is in. It goes on counting once the record has run out. */
  turn = 0;
  readonly #turns: AgentTurn[];
  readonly #recorded: readonly ModelCall[];
  readonly #unasked: Set<ModelCall>;
  #uncalled: ServedCall[];
  #twins = 0;

  constructor(
    turns: readonly AgentTurn[],
    modelCalls: readonly ModelCall[],
    private readonly identify: Identify,
  ) {
    this.#turns = turns.map((turn) => ({ ...turn, served: [...turn.served] }));
    this.#recorded = [...modelCalls];
    this.#unasked = new Set(modelCalls);
    this.#uncalled = [...(turns[0]?.served ?? [])];
  }

  /** Until this is true, a request that the record lacks may be a recorded one in another form. */
  get done(): boolean {
    const last = this.#turns.length - 1;
    if (this.turn !== last) return this.turn > last;
    return this.#uncalled.length === 0 && ![...this.#unasked].some((call) => call.turn === last);
  }

  /** The turn has no end on record, so the agent may make new calls in it. */
  get inLastTurn(): boolean {
    return this.#recordedText === null;
  }

  modelCall(identity: string): ModelCall | undefined {
    const call = [...this.#unasked].find((recorded) => recorded.identity === identity);
    if (!call) return this.#asTwin(this.#recorded.findLast((twin) => twin.identity === identity));
    this.#unasked.delete(call);
    this.#twins = 0;
    return call;
  }

  toolCall(call: Call): ServedCall | undefined {
    const identityOf = ({ name, arguments: given }: Call): string => this.identify([name, parseJson(given)]);
    const isSame = (served: ServedCall): boolean => identityOf(served) === identityOf(call);
    // Two calls may differ only in text that agent.varying allows, such as a date.
    const alike = this.#uncalled.filter(isSame);
    const served = alike.find((each) => each.arguments === call.arguments) ?? alike[0];
    if (served) {
      this.#uncalled.splice(this.#uncalled.indexOf(served), 1);
      this.#twins = 0;
      return served;
    }
    const twin = this.#asTwin(this.#turns[this.turn]?.served.findLast(isSame));
    if (twin || this.inLastTurn) return twin;
    throw this.diverged(`called ${call.name} with ${short(call.arguments)}, which it did not do before`);
  }

  /** Checks how a turn ended. True if the answer is a new one, and false if the record has it. */
  endTurn(answer: AgentAnswer): boolean {
    const [missed] = this.#uncalled;
    if (missed) throw this.diverged(`did not call ${missed.name} again`);
    const before = this.#recordedText;
    if (before !== null && !("text" in answer && this.identify(answer.text) === this.identify(before))) {
      const now = "text" in answer ? `said ${short(answer.text)}` : `failed with ${short(answer.error)}`;
      throw this.diverged(`${now}, where before it said ${short(before)}`);
    }
    this.turn += 1;
    this.#uncalled = [...(this.#turns[this.turn]?.served ?? [])];
    return before === null;
  }

  diverged(how: string): Diverged {
    return new Diverged(
      `driven again, in its turn ${this.turn + 1} the agent ${how}. --check-replay shows text that varies, and agent.varying allows it`,
    );
  }

  /** Equal calls made side by side were joined and recorded once. Answered at once, they no longer overlap. */
  #asTwin<Recorded>(recorded: Recorded | undefined): Recorded | undefined {
    return recorded && !this.done && this.#twins++ < MOST_TWINS ? recorded : undefined;
  }

  get #recordedText(): string | null {
    return this.#turns[this.turn]?.text ?? null;
  }
}
