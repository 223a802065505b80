/** Answers that their client has not had yet. A client's retry joins one of these, and starts nothing. */
export class Undelivered<Answer> {
  readonly #answers = new Map<string, Promise<Answer>>();
  readonly #ofEarlierTurns = new WeakSet<Promise<Answer>>();

  /** `outlastsTurn` picks the answers that a request of a later turn may still join. */
  constructor(private readonly outlastsTurn: (answer: Answer) => boolean = () => false) {}

  join(request: string, start: () => Promise<Answer>): Promise<Answer> {
    const answer = this.#answers.get(request) ?? start();
    this.#answers.set(request, answer);
    return answer;
  }

  /** From now on, the same request is a new one. */
  forget(request: string, answer: Promise<Answer>): void {
    if (this.#answers.get(request) === answer) this.#answers.delete(request);
  }

  /** The answers of this turn that nobody has had. */
  endTurn(): Promise<Answer>[] {
    const left = [...this.#answers].filter(([, answer]) => !this.#ofEarlierTurns.has(answer));
    for (const [request, answer] of left) {
      this.#ofEarlierTurns.add(answer);
      const forget = (): void => this.forget(request, answer);
      answer.then((settled) => this.outlastsTurn(settled) || forget(), forget);
    }
    return left.map(([, answer]) => answer);
  }
}
