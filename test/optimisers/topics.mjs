// A benchmark with a dev split. Each task is on a topic, and all that is said of it names its split.
const SIZES = { train: 4, dev: 2, test: 1 };
const pool = Object.entries(SIZES).flatMap(([split, size]) =>
  Array.from({ length: size }, (_, index) => ({
    id: `${split}${index}`,
    nativeSplit: split,
    needsJudge: false,
  })),
);
const TOPICS = ["refunds", "parcels", "greetings"];
const tools = [{ type: "function", function: { name: "find_order", description: "Finds an order." } }];

function outcome(reward, transcript, checks) {
  const rest = { termination: "user_stop", reason: null, labels: [], unchecked: [], breakdown: null };
  return { reward, transcript, checks, ...rest };
}

async function play(episode) {
  const { taskId, trial } = episode;
  const topic = TOPICS[Number(taskId.at(-1)) % TOPICS.length];
  const transcript = [
    { from: "customer", text: `I am customer-${taskId}, asking about ${topic}.`, calls: [] },
  ];
  const answer = await episode.target({ policy: "The house policy.", tools, transcript, seed: trial });
  const passed = answer.text === "right";
  const check = { name: `knows ${topic}`, passed, evidence: `evidence-${taskId}` };
  return outcome(Number(passed), [...transcript, answer], [check]);
}

export default {
  survey: async () => ({ pool, nativeTest: [], unofficial: [], notes: [] }),
  open: async () => ({
    provenance: {
      benchmark: "topics",
      engine: { name: "topics", version: "1", reference: true },
      data: {},
      modifiedData: [],
      nativeJudge: null,
    },
    defaultInstruction: "Take care with greetings.",
    worlds: "sandbox",
    play,
    playIdle: async () => outcome(0, [], []),
    identifiers: async () => [],
    close: async () => {},
  }),
};
