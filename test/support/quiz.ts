import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { type RawReply, type ScriptedReply, startEndpoint } from "../../src/cli/demo/endpoint.js";
import { ROOT, Sandbox } from "./pawl.js";
import { WarmSandbox } from "./warm.js";

export interface QuizRequest {
  role: string;
  text: string;
  authorization: string | undefined;
}

type Instead = ScriptedReply | RawReply | undefined;

/** An instruction "at level n" answers the tasks whose number modulo 4 is at most n. The optimiser raises it by one. */
function reply({ role, text }: QuizRequest): ScriptedReply {
  const task = Number(/about q(\d+)/.exec(text)?.[1]);
  const levels = [...text.matchAll(/at level (\d+)/g)].map(([, level]) => Number(level));
  if (role === "simulator") return { content: `Tell me about q${task}.` };
  if (role === "optimiser") return { content: `<INS>Answer at level ${Math.max(0, ...levels) + 1}.</INS>` };
  return { content: task % 4 <= (levels[0] ?? 0) ? "right" : "wrong" };
}

/** A sandbox with a quick scripted experiment: 8 train and 2 test tasks, and two rounds of one candidate. */
export async function quiz(env: Record<string, string> = {}, box = new Sandbox(env)) {
  const endpoint = await startEndpoint(async ({ body, text, headers }) => {
    const request = { role: body.model, text, authorization: headers.authorization };
    made.requests.push(request);
    return (await made.hook?.(request)) ?? reply(request);
  });
  const llm = (role: string) => ({
    model_name: role,
    base_url: endpoint.url,
    price: { input: 10, output: 10 },
  });
  const config = join(box.folder, "quiz.yaml");
  const experiment = {
    run: { output_dir: "./runs", concurrency: 2 },
    benchmark: {
      name: "module",
      module: join(ROOT, "test", "support", "quiz.mjs"),
      user_simulator: { llm: llm("simulator") },
    },
    agent: { llm: llm("target") },
    algorithm: { max_steps: 2, num_candidates: 1, worker: { llm: llm("optimiser") } },
  };
  writeFileSync(config, stringify(experiment));
  const made = {
    box,
    config,
    url: endpoint.url,
    requests: [] as QuizRequest[],
    hook: undefined as ((request: QuizRequest) => Instead | Promise<Instead>) | undefined,
    /** The arguments that start the run `id`. */
    run: (id: string, ...flags: string[]) => ["run", "--config", config, "--run-id", id, ...flags],
  };
  onTestFinished(async () => {
    await box.close();
    await endpoint.close();
  });
  return made;
}

/** The quiz in a `WarmSandbox`. */
export const warmQuiz = () => quiz({}, new WarmSandbox());

/** The model calls of the whole quiz run: 3 candidates on train, 2 on test, and 2 proposals. */
export const QUIZ_CALLS = 2 * (3 * 8 + 2 * 2) + 2;

/** Keeps requests waiting from the `from`th on, until it is opened. */
export function gate(requests: unknown[], from: number) {
  let open = () => {};
  const opened = new Promise<undefined>((resolve) => {
    open = () => resolve(undefined);
  });
  return { open, hook: () => (requests.length >= from ? opened : undefined) };
}
