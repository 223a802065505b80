// One of the race's simulated worlds, as a benchmark module.
import { createTickets } from "../../bench/search/tickets.mjs";

const world = createTickets("tickets", 0);
const pool = [...world.train, "u0", "u1"].map((id) => ({
  id,
  nativeSplit: id.startsWith("t") ? "train" : "test",
  needsJudge: false,
}));
const rest = { reason: null, unchecked: [], breakdown: null };

export default {
  survey: async () => ({ pool, nativeTest: [], unofficial: [], notes: [] }),
  open: async () => ({
    provenance: {
      benchmark: "tickets",
      engine: { name: "tickets", version: "1", reference: true },
      data: {},
      modifiedData: [],
      nativeJudge: null,
    },
    defaultInstruction: world.baseline,
    worlds: "sandbox",
    play: async ({ instruction, taskId, trial }) => ({ ...world.play(instruction, taskId, trial), ...rest }),
    playIdle: async () => ({
      reward: 0,
      termination: "user_stop",
      transcript: [],
      checks: [],
      labels: [],
      ...rest,
    }),
    identifiers: async () => [],
    close: async () => {},
  }),
};
