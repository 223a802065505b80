import type { Answer } from "../../core/chat.js";
import type { Question, Search } from "../../core/optimiser.js";
import { seedFor } from "../../core/seeded.js";

const ASKS = 2;

export interface Unreadable {
  kind: "none";
  reason: string;
}

const isUnreadable = (reading: { kind: string }): reading is Unreadable => reading.kind === "none";

/**
 * Asks about each job side by side, and returns those whose answers could be read, in the order given. The others
 * are asked once more with another seed, since episodes were spent on their evidence.
 */
export async function askAndRead<Job, Read extends { kind: string }>(
  search: Search,
  jobs: readonly Job[],
  question: (job: Job) => Promise<Question>,
  read: (answer: Answer, job: Job) => Read | Unreadable,
): Promise<{ job: Job; slot: number; reading: Read }[]> {
  const readings = new Map<Job, { job: Job; slot: number; reading: Read }>();
  for (let ask = 0; ask < ASKS; ask++) {
    const open = jobs.filter((job) => !readings.has(job));
    const responses = await search.ask(open.length, async (at) => {
      const { request, quotes } = await question(open[at] as Job);
      return {
        request: { ...request, seed: seedFor("ask", search.algorithm.seed, search.round, ask, at) },
        quotes,
      };
    });
    for (const [at, { slot, answer }] of responses.entries()) {
      const job = open[at] as Job;
      const reading = read(answer, job);
      if (isUnreadable(reading)) search.drop(slot, reading.reason);
      else readings.set(job, { job, slot, reading });
    }
  }
  return jobs.flatMap((job) => readings.get(job) ?? []);
}
