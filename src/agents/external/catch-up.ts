import { Diverged } from "../../core/endings.js";
import { parseJson } from "../../core/json.js";
import type { Call, ModelCall } from "../../core/target.js";
import type { AgentAnswer } from "./channel.js";
import type { Identify } from "./identity.js";
import type { AgentTurn, ServedCall } from "./turns.js";

/** Bounds the stale answers that an agent gets if it polls a tool with no model call in between. */
const MOST_TWINS = 8;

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
  /** Equal calls made side by side were joined and recorded once. Answered at once, they no longer overlap. */
  #twins: { of: ServedCall[]; left: number } = { of: [], left: MOST_TWINS };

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

  modelCall(identity: string): ModelCall | undefined {
    const call = [...this.#unasked].find((recorded) => recorded.identity === identity);
    if (call) this.#unasked.delete(call);
    return call ?? (this.done ? undefined : this.#recorded.findLast((twin) => twin.identity === identity));
  }

  /** A model has replied, so an equal tool call from now on is one that it asked for again. */
  modelReplied(): void {
    this.#twins = { of: [], left: MOST_TWINS };
  }

  toolCall(call: Call): ServedCall | undefined {
    const identityOf = ({ name, arguments: given }: Call): string => this.identify([name, parseJson(given)]);
    const isSame = (served: ServedCall): boolean => identityOf(served) === identityOf(call);
    const at = this.#uncalled.findIndex(isSame);
    if (at >= 0) {
      const served = this.#uncalled.splice(at, 1);
      this.#twins.of.push(...served);
      return served[0];
    }
    const twin = this.#twins.of.findLast(isSame);
    if (twin && this.#twins.left-- > 0) return twin;
    if (this.#recordedText === null) return undefined;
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
    this.modelReplied();
    return before === null;
  }

  diverged(how: string): Diverged {
    return new Diverged(
      `driven again, in its turn ${this.turn + 1} the agent ${how}. --check-replay shows text that varies, and agent.varying allows it`,
    );
  }

  get #recordedText(): string | null {
    return this.#turns[this.turn]?.text ?? null;
  }
}
