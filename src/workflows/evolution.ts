import { allHandlersFinished, condition, executeChild } from "@temporalio/workflow";
import type { EvolutionInput, Held } from "../core/workflow-protocol.js";
import type { Move } from "../search/rounds.js";
import { activities, described } from "./activities.js";
import { childOptions } from "./child-options.js";
import { evaluate } from "./evaluation.js";
import { type Holds, takeDecisions } from "./holds.js";
import { sealedTest } from "./sealed-test.js";
import { slide } from "./window.js";

type Round = Extract<Move, { kind: "round" }>;

/** One run: a history for each round, and a last one for the finals, the freeze and the sealed test. */
export async function evolution(input: EvolutionInput): Promise<{ winner: string }> {
  const { runId } = input;
  const holds = takeDecisions(input);

  const move = await holds.clear(() => activities.nextMove(runId));
  if (move.kind === "round") {
    await playRound(runId, move, holds);
    return holds.goOn();
  }

  const finals = await activities.listFinals(runId);
  if (finals) await holds.clear(() => evaluate(runId, finals));
  const { winner } = await activities.freeze(runId);
  const test = childOptions(`${runId}/sealed-test`);
  await holds.clear(() => executeChild(sealedTest, { ...test, args: [{ runId, winner }] }));
  await activities.finish(runId);
  await condition(allHandlersFinished);
  return { winner };
}

/** Round 0 proposes nothing, and scores the baseline. */
async function playRound(runId: string, move: Round, holds: Holds): Promise<void> {
  if (move.proposals > 0) {
    await holds.clear(() => proposeAll(runId, move));
    await activities.admitCandidates(runId, move.round);
  }
  for (let index = 0; ; index++) {
    const stage = await activities.listStage(runId, move.round, index);
    if (!stage) break;
    await holds.clear(() => evaluate(runId, stage));
  }
  await activities.closeRound(runId, move.round);
}

async function proposeAll(
  runId: string,
  { round, proposals, window }: Round,
): Promise<Held | { kind: "proposed" }> {
  const held: Held[] = [];
  await slide(
    Array.from({ length: proposals }, (_, slot) => slot),
    () => (held.length > 0 ? 0 : window),
    async (slot) => {
      const result = await described(`round ${round}, proposal ${slot + 1}`).propose(runId, { round, slot });
      if (result.kind === "held") held.push(result);
    },
  );
  return held[0] ?? { kind: "proposed" };
}
