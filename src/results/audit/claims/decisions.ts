import { count } from "../../../core/figures.js";
import { listEvents } from "../../../store/events.js";
import type { Claim } from "../claim.js";
import { firstDifference } from "../difference.js";

export const decisionsRecorded: Claim = {
  id: "decisions",
  statement: "People's decisions are the ones in history",
  async check({ store, run }, history, findings) {
    const logged = await listEvents(store, run.id, ["decision"]);
    const ids = new Set(logged.map(({ id }) => id));
    for (const { id, by, decision } of logged) {
      const inHistory = history.decisions.get(id)?.signed;
      const difference = inHistory && firstDifference({ id, by, decision }, inHistory);
      if (difference)
        findings.fail(
          `decision ${id}: its ${difference.path} is ${difference.stated}, but ${difference.found} in history`,
        );
      if (inHistory) continue;
      // A `pawl resume` that is killed at once is recorded only in the store. It changes no score.
      if (decision.kind === "resume" && !decision.finish && !decision.acceptUnscored) {
        findings.gaps.add(`decision ${id}: no history has this plain resume`);
      } else findings.missing(`decision ${id}: no history has it`);
    }
    for (const [id, { signed, receipt }] of history.decisions) {
      if (ids.has(id) || !receipt || receipt.refusal !== null) continue;
      // A resume that finds the run over is answered, but not counted.
      if (
        signed.decision.kind === "resume" &&
        receipt.decisions <= logged.length &&
        receipt.decisions >= run.decisions
      )
        continue;
      findings.fail(`decision ${id}: it is in history, but not in the log`);
    }
    return count(logged.length, "decision");
  },
};
