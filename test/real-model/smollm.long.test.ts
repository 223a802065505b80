import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { ensurePackagedData } from "../../src/benchmarks/python/environment.js";
import type { Answer } from "../../src/core/chat.js";
import type { Outcome } from "../../src/core/outcome.js";
import { findOutcome, IDLE, listEpisodes } from "../../src/store/episodes.js";
import { readJournal } from "../../src/store/journals.js";
import { type Server, startLlamaCpp } from "../real-servers/servers.js";
import { Sandbox } from "../support/pawl.js";

const HALF_AN_HOUR = 30 * 60_000;
const MAX_STEPS = 6;
const MAX_TURNS = 2;

const sandbox = new Sandbox();
let server: Server | undefined;

beforeAll(async () => {
  sandbox.env.TAU2_DATA_DIR = process.env.TAU2_DATA_DIR || (await ensurePackagedData(console.error));
  // One slot for each role's prompt, which then stays cached, and the model's own 8,192 tokens for each.
  server = await startLlamaCpp({ parallel: 3, "ctx-size": 3 * 8192 });
  const llm = (max_tokens: number, temperature: number) => ({
    model_name: "openai/HuggingFaceTB/SmolLM2-135M-Instruct",
    base_url: server?.url,
    timeout: 900,
    price: 0,
    max_tokens,
    temperature,
  });
  const experiment = {
    run: { concurrency: 1 },
    benchmark: {
      domain: "airline",
      task_split: "train",
      split_counts: { train: 2, dev: 0, test: 2 },
      seed: 42,
      user_simulator: { llm: llm(32, 0) },
    },
    agent: { max_steps: MAX_STEPS, max_turns: MAX_TURNS, llm: llm(32, 0) },
    algorithm: { max_steps: 1, num_candidates: 1, max_evidence_chars: 1000, worker: { llm: llm(128, 1) } },
  };
  writeFileSync(join(sandbox.folder, "experiment.yaml"), stringify(experiment));
}, HALF_AN_HOUR);

afterAll(async () => {
  await sandbox.close();
  await server?.close();
});

/** What the journal and the transcript must show for each reason to be true. */
function expectTrueReason({ termination, transcript, reward }: Outcome, answers: Answer[]): void {
  const last = transcript.at(-1);
  if (termination === "user_stop" || termination === "agent_stop") {
    const from = termination === "user_stop" ? "customer" : "agent";
    expect(last).toMatchObject({ from, text: expect.stringMatching(/###[A-Z-]+###/) });
    return;
  }
  expect(reward).toBe(termination === "simulator_fault" ? null : 0);
  if (termination === "max_steps") expect(transcript.length).toBeGreaterThanOrEqual(MAX_STEPS);
  else if (termination === "context_overflow") expect(answers.at(-1)?.kind).toBe("overflow");
  else {
    expect(["protocol_fault", "simulator_fault"]).toContain(termination);
    for (const answer of answers.slice(-MAX_TURNS)) {
      expect(answer).toMatchObject({ text: expect.stringMatching(/^\s*$|TOOL:|"arguments"/) });
    }
  }
}

test.each([
  ["text", ["run"]],
  ["native", ["eval", "--split", "test", "--agent.tool_protocol", "native"]],
  ["overflow", ["eval", "--split", "test", "--agent.instruction", "Be kind. ".repeat(3000)]],
])(
  "every episode with a real model ends with a true reason (%s)",
  async (id, command) => {
    const { status, stdout, stderr } = await sandbox.pawl([
      ...command,
      "--config",
      "experiment.yaml",
      "--run-id",
      id,
      "--json",
    ]);
    console.log(stderr);
    expect(status).toBe(0);
    expect(JSON.parse(stdout).usage.target).toMatchObject({ cost_usd: 0 });

    await sandbox.store(async (store) => {
      const episodes = (await listEpisodes(store, id)).filter(({ candidate }) => candidate !== IDLE);
      expect(episodes.length).toBeGreaterThanOrEqual(2);
      for (const episode of episodes) {
        const outcome = await findOutcome(store, id, episode.id);
        if (!outcome) throw new Error(`${episode.id} has no outcome.`);
        const { steps } = await readJournal(store, id, episode.id);
        const answers: Answer[] = steps
          .filter(({ kind }) => kind === "target" || kind === "simulator")
          .map(({ reply }) => JSON.parse(reply));
        console.log(
          `${episode.id}: reward ${outcome.reward}, ${outcome.termination}. ${outcome.reason ?? ""}`,
        );
        expect(answers).not.toContainEqual(expect.objectContaining({ scripted: true }));
        expectTrueReason(outcome, answers);
        if (id === "overflow") expect(outcome.termination).toBe("context_overflow");
      }
    });
  },
  HALF_AN_HOUR,
);
