import { ROLES } from "../../../core/experiment.js";
import { count } from "../../../core/figures.js";
import { listPaidJournals } from "../../../store/archive.js";
import { readJournal } from "../../../store/journals.js";
import { listUsage, settlement } from "../../../store/usage.js";
import type { Claim } from "../claim.js";

const SUMS = [
  "calls",
  "prompt_tokens",
  "completion_tokens",
  "cached_tokens",
  "cost_usd",
  "calls_without_tokens",
  "calls_without_cost",
  "calls_scripted",
] as const;

export const spendAddsUp: Claim = {
  id: "spend",
  statement: "The calls, tokens and cost are the sums of the journals",
  async check({ store, run }, _history, findings) {
    const sums = new Map<string, number>();
    for (const journal of await listPaidJournals(store)) {
      for (const { kind, reply } of (await readJournal(store, run.id, journal)).steps) {
        if (!ROLES.some((role) => role === kind)) continue;
        const counts = settlement({ tokens: 0, usd: 0 }, JSON.parse(reply));
        for (const sum of SUMS)
          sums.set(`${kind} ${sum}`, (sums.get(`${kind} ${sum}`) ?? 0) + (counts[sum] ?? 0));
      }
    }
    const usage = await listUsage(store, run.id);
    for (const role of ROLES) {
      for (const sum of SUMS) {
        const [stated, found] = [
          usage.find((row) => row.role === role)?.[sum] ?? 0,
          sums.get(`${role} ${sum}`) ?? 0,
        ];
        // Costs were added in the order that replies came.
        if (Math.abs(stated - found) < 1e-6) continue;
        findings.fail(`usage: the ${role}'s ${sum} is ${stated}, but the journals give ${found}`);
      }
    }
    const total = (sum: "calls" | "unanswered" | "calls_scripted"): number =>
      usage.reduce((all, row) => all + row[sum], 0);
    const scripted =
      total("calls_scripted") > 0
        ? `, ${total("calls_scripted").toLocaleString("en-GB")} of them scripted`
        : "";
    return `${count(total("calls"), "answered call")}${scripted}; ${total("unanswered")} unanswered`;
  },
};
