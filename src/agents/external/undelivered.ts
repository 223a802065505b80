/** Answers that their client has not had yet. A client's retry joins one of these, and starts nothing. */
export class Undelivered<Answer> {
  readonly #answers = new Map<string, Promise<Answer>>();

  join(request: string, start: () => Promise<Answer>): Promise<Answer> {
    const answer = this.#answers.get(request) ?? start();
    this.#answers.set(request, answer);
    return answer;
  }

  /** From now on, the same request is a new one. */
  delivered(request: string, answer: Promise<Answer>): void {
    if (this.#answers.get(request) === answer) this.#answers.delete(request);
  }

  /** The answers that nobody has had, which are then forgotten. */
  take(): Promise<Answer>[] {
    const answers = [...this.#answers.values()];
    this.#answers.clear();
    return answers;
  }
}
