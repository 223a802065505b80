import { expect, test } from "vitest";
import { checkReplay } from "../../src/control/check-replay.js";
import type { NewRun } from "../../src/store/runs.js";
import { type Handler, httpRig, promptOf, reply } from "./agents.js";
import { isTarget, TASK, twoTurns, VOUCHER } from "./script.js";

test("--check-replay refuses writes, shows what varies, and stops before a tool of the agent's own", async () => {
  let drives = 0;
  let handler: Handler = (turn) => reply(turn, { prompt: `${promptOf(turn)}\nTrace id: run${drives++}` });
  const script = twoTurns((_, place) => (place === 0 ? { toolCalls: [VOUCHER] } : undefined));
  const rig = await httpRig((...given) => handler(...given), { script, keys: { timeout: 2 } });
  const check = (varying: string[]) => {
    const experiment = { ...rig.experiment, agent: { ...rig.experiment.agent, varying } };
    const spec = { job: { kind: "run" }, splits: { train: [TASK], dev: [], test: [] } };
    return checkReplay(
      { experiment, baseline: { instruction: "Be kind." }, spec } as unknown as NewRun,
      rig.benchmark,
    );
  };

  expect((await check([])).differences).toEqual([
    expect.stringMatching(/Trace id: \n +first: +run0\n +second: +run1$/),
  ]);
  expect(rig.requests.filter(isTarget).map(({ body }) => body.messages.at(-1)?.content)).toEqual([
    "My teapot broke.",
    "Not sent. Writes are refused during this check.",
  ]);
  expect(await check(["run\\d+"])).toEqual({ task: TASK, modelCalls: 2, differences: [], warnings: [] });

  let ran = false;
  handler = async ({ model_url, instruction }) => {
    const body = JSON.stringify({ messages: [{ role: "user", content: instruction }] });
    ran = (await fetch(`${model_url}/chat/completions`, { method: "POST", body })).ok;
  };
  await expect(check([])).rejects.toThrow("about to call issue_voucher itself");
  expect(ran).toBe(false);
});
