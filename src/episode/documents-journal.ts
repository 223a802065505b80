import pLimit, { type LimitFunction } from "p-limit";
import type { Ask } from "../core/chat.js";
import { readJournal } from "../store/journals.js";
import { type Attempt, withAttempt } from "./attempt.js";
import { DOCUMENTS_JOURNAL } from "./embeddings.js";
import { journalledAsk } from "./episode.js";
import { Journal } from "./journal.js";
import { createRecorder } from "./recorder.js";

/** By run. A claim keeps other workers out of a journal, but not this worker's other episodes. */
const queues = new Map<string, LimitFunction>();

/** Gives `use` the run's journal of documents. The first episode to come pays, and the others read it. */
export function inDocumentsJournal<T>(
  { context, claim }: Attempt,
  use: (ask: Ask) => Promise<T>,
): Promise<T> {
  const queue = queues.get(claim.runId) ?? pLimit(1);
  queues.set(claim.runId, queue);
  return queue(() =>
    withAttempt(context, DOCUMENTS_JOURNAL, async (attempt) => {
      const { gateway } = await attempt.query(() => context.settings());
      const before = await attempt.query((store) => readJournal(store, claim.runId, DOCUMENTS_JOURNAL));
      return use(journalledAsk(new Journal(before.steps), createRecorder(attempt, gateway, before)));
    }),
  );
}
