/** For each Target, the keys that make it a plain agent with native tool calls. Started within a test. */
export const AGENTS: Record<string, () => Promise<object>> = {
  miniagent: async () => ({ tool_protocol: "native" }),
};
