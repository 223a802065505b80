// Uses every type that release 0.1.0 exported. It is compiled and never run. Do not change it to fit new types.
import type * as pawl from "pawl";
import {
  EpisodeEnded,
  InputError,
  RestartEpisode,
  readResult,
  readStatus,
  SetupError,
  startRun,
  submitRun,
} from "pawl";

export async function drive(split: pawl.Split, signal: AbortSignal): Promise<unknown[]> {
  const options: pawl.RunOptions = {
    config: "pawl.yaml",
    overrides: { "run.budget.usd": 20, "agent.instruction": null },
    evaluate: split,
    runId: "r1",
    from: "r0",
    yes: true,
    log: (line: string) => console.log(line),
  };
  const start: pawl.StartOptions = { ...options, signal };
  const run: pawl.StartedRun = await startRun(start);
  const ending: pawl.Ending = await run.ended;
  const id: string = await submitRun(options);
  const status: pawl.Status = await readStatus(id);
  const result: pawl.Result = await readResult(run.id);
  const best: pawl.CandidateResult | undefined = result.candidates?.[0];
  const test: pawl.Test | null | undefined = result.test;
  const score: pawl.Score | undefined = test?.selected;
  const comparison: pawl.Comparison | null | undefined = test?.comparison;
  const evaluation: pawl.Evaluation | null | undefined = result.evaluation;
  const texts: (string | undefined)[] = [best?.instruction, comparison?.sentence, evaluation?.instruction];
  const numbers: (number | null | undefined)[] = [
    best?.train_score,
    score?.mean_reward,
    score?.pass_hat_k["1"],
    result.cost_usd,
    result.usage.target.calls,
    status.round,
    status.rounds,
    status.episodes.most,
    status.spent.usd,
  ];
  return [
    ending === "interrupted",
    status.status === "no_worker",
    result.search?.selection === "race",
    texts,
    numbers,
  ];
}

export const isUsersFault = (error: unknown): boolean =>
  error instanceof InputError || error instanceof SetupError;

async function play(episode: pawl.Episode): Promise<pawl.Outcome> {
  const request: pawl.ChatRequest = {
    messages: [{ role: "user", content: episode.taskId }],
    seed: episode.trial,
  };
  const reply: pawl.Reply = await episode.simulate(request);
  const transcript: pawl.Turn[] = [{ from: "customer", text: reply.text, calls: [] }];
  const tools: pawl.ToolSchema[] = [];
  const scene: pawl.Scene = { policy: "Be kind.", tools, transcript, seed: episode.trial };
  const message: pawl.Message = await episode.target(scene);
  const call: pawl.ToolCall | undefined = message.calls[0];
  const tool: pawl.ToolRequest = { name: call?.name ?? "", arguments: call?.arguments ?? "{}" };
  const write: pawl.LiveWrite = {
    request: tool,
    send: async (key) => key,
    idempotent: false,
    lookUp: { find: async () => null, settleSeconds: 1 },
    stated: (text) => text,
  };
  episode.beforeGoingOn(() => Promise.reject(new RestartEpisode(`${episode.key} is gone.`)));
  episode.spend(1);
  await episode.sandbox(tool, await episode.read(tool, () => episode.write(write)));
  const [verdict]: pawl.Verdict[] = await episode.judge(request, ["It is kind."]);
  const check: pawl.Check = {
    name: "kind",
    passed: verdict?.met ?? false,
    evidence: verdict?.reasoning ?? "",
  };
  const termination: pawl.Termination = "user_stop";
  const labels: pawl.Label[] = [];
  return {
    reward: 1,
    termination,
    reason: null,
    transcript,
    checks: [check],
    labels,
    unchecked: [],
    breakdown: null,
  };
}

export const rewardOf = (error: unknown): number | null =>
  error instanceof EpisodeEnded ? error.reward : null;
export const asTurn = (result: pawl.ToolResult): pawl.Turn => result;

export const provider: pawl.BenchmarkProvider = {
  async survey(experiment: pawl.Experiment, host: pawl.Host): Promise<pawl.Survey> {
    const { run, benchmark, agent, algorithm, models } = experiment;
    const numbers: number[] = [
      run.concurrency,
      benchmark.seed,
      benchmark.trials,
      agent.maxSteps,
      agent.maxTurns,
      algorithm.rounds,
      algorithm.seed,
    ];
    if (benchmark.source.name === "module") host.log(`${benchmark.source.module} ${host.purpose} ${numbers}`);
    const task: pawl.TaskInfo = { id: "t1", nativeSplit: "train", needsJudge: models.judge !== undefined };
    return {
      pool: [task],
      nativeTest: [],
      unofficial: [],
      notes: [agent.toolProtocol, agent.instruction ?? ""],
    };
  },
  async open(): Promise<pawl.Benchmark> {
    const provenance: pawl.Provenance = {
      benchmark: "own",
      engine: { name: "own", version: "1", reference: true },
      data: {},
      modifiedData: [],
      nativeJudge: null,
    };
    return {
      provenance,
      defaultInstruction: "Help.",
      worlds: "separate",
      play,
      playIdle: play,
      identifiers: async (ids) => [...ids],
      close: async () => {},
    };
  },
};
