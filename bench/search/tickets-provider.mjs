// One of the race's simulated worlds, as a benchmark module's default export.
import { createTickets } from "./tickets.mjs";

const rest = { reason: null, unchecked: [], breakdown: null };

/** `before(episode)` runs ahead of each episode, and may call its models. */
export function ticketsProvider({ seed = 0, test, before = async () => {} }) {
  const world = createTickets("tickets", seed);
  const pool = [...world.train, ...test].map((id) => ({
    id,
    nativeSplit: id.startsWith("t") ? "train" : "test",
    needsJudge: false,
  }));
  async function play(episode) {
    await before(episode);
    return { ...world.play(episode.instruction, episode.taskId, episode.trial), ...rest };
  }
  return {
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
      play,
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
}
