import { z } from "zod";
import { digest } from "../../../core/digest.js";
import { count } from "../../../core/figures.js";
import { wireForm } from "../../../models/wire.js";
import type { Example } from "../../../search/optimisers/evidence.js";
import { metaPrompt } from "../../../search/optimisers/opro/meta-prompt.js";
import { readProposal } from "../../../search/optimisers/opro/proposal.js";
import { proposalJournal } from "../../../search/proposals.js";
import { algorithmOf } from "../../../search/stages.js";
import { type Candidate, listCandidates } from "../../../store/candidates.js";
import { findEpisode, findOutcome } from "../../../store/episodes.js";
import { readJournal } from "../../../store/journals.js";
import type { ProposalsTable } from "../../../store/tables.js";
import type { Claim } from "../claim.js";
import { firstDifference } from "../difference.js";
import type { Archive } from "../load.js";

/**
 * Builds the request again from nothing but train scores and train episodes. Searching it for a test
 * task's text would prove less: telecom's tasks share their scenarios, and a leak can be reworded.
 */
async function problemOf(
  { store, run }: Archive,
  candidates: readonly Candidate[],
  row: ProposalsTable,
): Promise<string | null> {
  const { models } = run.experiment;
  const algorithm = algorithmOf(run);
  const examples: Example[] = [];
  for (const id of z.array(z.string()).max(10_000).parse(JSON.parse(row.examples))) {
    const episode = await findEpisode(store, run.id, id);
    const outcome = await findOutcome(store, run.id, id);
    if (!episode || !outcome || outcome.reward === null)
      return `it quotes ${id}, which has no score in the archive`;
    if (episode.phase !== "search" || !run.splits.train.includes(episode.task)) {
      return `it quotes ${id}, which is no train episode of the search`;
    }
    examples.push({ reward: outcome.reward, transcript: outcome.transcript });
  }
  const history = candidates.flatMap(({ round, instruction, trainScore: score }) =>
    round < row.round && score !== null ? [{ instruction, score }] : [],
  );
  const request = metaPrompt({ history, examples, algorithm, round: row.round, slot: row.slot });
  const { steps } = await readJournal(store, run.id, proposalJournal(row));
  // Until the optimiser has answered, a person may still change its model.
  const same =
    steps.length > 0 && models.optimiser
      ? wireForm(models.optimiser, request) === row.request
      : !firstDifference(JSON.parse(row.request).messages, request.messages);
  if (!same) return "its request is not the one that the train scores and episodes give";
  if (steps.some((step) => step.request_digest !== digest(row.request)))
    return "its journal answers another request";
  if (row.candidate === null) return null;
  const proposal = steps[0] && readProposal(JSON.parse(steps[0].reply), algorithm.maxInstructionChars);
  const { instruction } = candidates.find(({ id }) => id === row.candidate) ?? {};
  return proposal?.kind === "instruction" && proposal.text === instruction
    ? null
    : `the optimiser's reply does not give the instruction of ${row.candidate}`;
}

export const optimiserBlind: Claim = {
  id: "optimiser",
  statement: "No test task is in any optimiser request",
  async check(archive, _history, findings) {
    const { store, run } = archive;
    for (const task of run.splits.test.filter((id) => run.splits.train.includes(id))) {
      findings.fail(`spec.json: task ${task} is in both train and test`);
    }
    const candidates = await listCandidates(store, run.id);
    const proposals = store.selectFrom("proposals").where("run_id", "=", run.id);
    const slots = await proposals.select(["round", "slot"]).orderBy("round").orderBy("slot").execute();
    for (const at of slots) {
      const row = await proposals
        .selectAll()
        .where((where) => where.and(at))
        .executeTakeFirstOrThrow();
      const problem = await problemOf(archive, candidates, row);
      if (problem) findings.fail(`${proposalJournal(at)}: ${problem}`);
    }
    return `${count(slots.length, "request")} built again from train alone`;
  },
};
