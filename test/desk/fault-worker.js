// A worker with no Temporal, for write-faults.ts to kill or suspend. The store, the journal and the desk are
// the built product's. It stops at a planned point around a write, says so, and waits to be woken.
import { once } from "node:events";
import { mcp } from "../../dist/benchmarks/desk/provider.js";
import { playEpisode } from "../../dist/episode/play.js";
import { ClaimLost } from "../../dist/store/journals.js";
import { openStore } from "../../dist/store/open.js";
import { getRun } from "../../dist/store/runs.js";
import { registerWorker } from "../../dist/store/workers.js";

const [{ home, runId, cases, stops }] = await once(process, "message");
const woken = once(process, "message");
const store = await openStore({ home, url: "" });
const run = await getRun(store, runId);
const worker = await registerWorker(store, runId, null);
const desk = await mcp.open(run.experiment, { purpose: "run", log: () => {} });

/** The Target makes its case's write, as often as planned, and the customer then leaves. */
function gatewayFor({ tool, given, writes, together, cueUrl }) {
  const reply = (role, { messages }) => {
    const spoken = messages.filter((message) => message.role === "assistant").length;
    if (role === "simulator") return spoken === 0 ? "Please help me." : "###STOP###";
    const made = messages.filter(
      ({ role, content }) => role === "assistant" && content.startsWith("TOOL:"),
    ).length;
    return made < writes ? `TOOL: ${JSON.stringify({ name: tool, arguments: given })}` : "That is done.";
  };
  const rest = {
    reasoning: null,
    calls: [],
    finishReason: "stop",
    tokens: null,
    costUsd: null,
    scripted: true,
  };
  return {
    wire: (_, request) => JSON.stringify(request),
    send: async (role, request) => ({
      answer: { kind: "reply", text: reply(role, request), ...rest },
      ms: 0,
    }),
    async relay({ body: { messages } }) {
      const made = messages.filter(({ role }) => role === "tool").length;
      const left = writes - made;
      const calls = Array.from({ length: together ? left : Math.min(left, 1) }, (_, at) => ({
        id: `call_${made + at}`,
        name: tool,
        arguments: JSON.stringify(given),
      }));
      const text = left > 0 ? cueUrl : "That is done.";
      const message = { content: text, tool_calls: calls.map(({ id, ...call }) => ({ id, function: call })) };
      const body = JSON.stringify({ choices: [{ message }] });
      return { answer: { kind: "reply", ...rest, text: text ?? "", calls, body }, ms: 0 };
    },
  };
}

function stopping(episode, { trial, tool, faulty }) {
  let seen = 0;
  const stopIf = async (point) => {
    if (stops[trial] !== point) return;
    process.send({ trial, stopped: true });
    await woken;
  };
  return {
    ...episode,
    async write(write) {
      if (write.request.name !== tool || seen++ !== faulty) return episode.write(write);
      const send = async (key) => {
        await stopIf("before_sending");
        const result = await write.send(key);
        await stopIf("before_recording");
        return result;
      };
      const result = await episode.write({ ...write, send });
      await stopIf("after_recording");
      return result;
    },
  };
}

await Promise.all(
  cases.map(async (one) => {
    const gateway = gatewayFor(one);
    const place = {
      store,
      worker: worker.id,
      signal: new AbortController().signal,
      settings: async () => ({ run, gateway }),
    };
    const benchmark = { ...desk, play: (episode) => desk.play(stopping(episode, one)) };
    const ending = await playEpisode(place, benchmark, one.id).then(
      (hold) => hold?.cause ?? "done",
      (error) => (error instanceof ClaimLost ? "claim_lost" : Promise.reject(error)),
    );
    await new Promise((resolve) => process.send({ trial: one.trial, ending }, resolve));
  }),
);
await desk.close();
await worker.leave();
await store.destroy();
process.exit(0);
