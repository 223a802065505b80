import type { Briefing, Parts } from "../../core/optimiser.js";

/** What a plan assumes of the policy and the tools. */
export const BRIEFING_TOKENS = 6000;

/** The policy and the tools as the Target is shown them under a candidate, for an optimiser's request. */
export function describeBriefing(briefing: Briefing | null, parts: Parts): string {
  if (!briefing) return "";
  const tools = briefing.tools.map(({ function: { name, description = "", parameters } }) =>
    JSON.stringify({ name, description: parts[`tool:${name}`] ?? description, parameters }),
  );
  return [
    briefing.policy && `The agent is given this policy:\n<policy>\n${briefing.policy}\n</policy>`,
    tools.length > 0 && `It has these tools:\n<tools>\n${tools.join("\n")}\n</tools>`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
