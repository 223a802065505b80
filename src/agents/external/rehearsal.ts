import { diffWordsWithSpace } from "diff";
import { Diverged } from "../../core/endings.js";
import { InputError } from "../../core/errors.js";
import type { ReplayReport } from "../../core/target.js";

const CONTEXT = 40;
const MOST_SHOWN = 10;

/** Each run of changed words, with a little of the text before it. */
function differences(first: string, second: string): string[] {
  const parts = diffWordsWithSpace(first, second, { timeout: 5_000 });
  if (!parts) return ["most of a model request"];
  const found: { before: string; was: string; now: string }[] = [];
  let before = "";
  for (const [at, { value, added, removed }] of parts.entries()) {
    // A date or an id falls into several words, some of which may be equal.
    const joins =
      !added && !removed && found.length > 0 && at < parts.length - 1 && /^[\w:.-]{1,12}$/.test(value);
    if (!added && !removed && !joins) {
      before = value.slice(-CONTEXT);
      continue;
    }
    if (before !== "" || found.length === 0) found.push({ before, was: "", now: "" });
    before = "";
    const last = found.at(-1);
    if (last && !added) last.was += value;
    if (last && !removed) last.now += value;
  }
  return found
    .slice(0, MOST_SHOWN)
    .map(({ before, was, now }) => `after …${before}\n    first:  ${was}\n    second: ${now}`);
}

/** What `--check-replay` keeps of two drives of one turn. A run keeps only digests. */
export class Rehearsal {
  readonly #requests: [string[], string[]] = [[], []];
  #drive: 0 | 1 = 0;

  /** `ownWrite` names a tool of the agent's own that it is about to call, if that may change the world. */
  constructor(private readonly ownWrite: () => string | undefined) {}

  saw(request: string): void {
    this.#requests[this.#drive].push(request);
  }

  refuseOwnCalls(): void {
    const name = this.ownWrite();
    if (name === undefined) return;
    throw new InputError(
      `The agent was about to call ${name} itself, and Pawl cannot refuse that, so the check has stopped. After a kill, an episode with such a call begins again in a fresh world.\nIf ${name} changes nothing, list it in agent.own_reads.`,
    );
  }

  /** Compares the first drive, which ended in `said`, with a second one. */
  async compare(said: string, drive: () => Promise<string>): Promise<ReplayReport> {
    this.#drive = 1;
    const ending = await drive().then(
      (saidAgain) => differences(said, saidAgain),
      (error: unknown) => (error instanceof Diverged ? [error.message] : Promise.reject(error)),
    );
    const [first, second] = this.#requests;
    const was = first.find((request) => !second.includes(request));
    const now = second.find((request) => !first.includes(request));
    const today = new Date().toISOString().slice(0, 10);
    return {
      modelCalls: first.length,
      differences: was && now ? differences(was, now) : ending,
      warnings: first.some((request) => request.includes(today))
        ? [
            `A request holds today's date, ${today}. List its form in agent.varying, or it will differ tomorrow.`,
          ]
        : [],
    };
  }
}
