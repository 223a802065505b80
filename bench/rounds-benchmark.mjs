// One of the race's simulated worlds, as a benchmark module whose episodes call the agent's model.
import { chance } from "./search/chance.mjs";
import { ticketsProvider } from "./search/tickets-provider.mjs";

const { seed = 0, isUneven = false } = JSON.parse(process.env.BENCH_WORLD ?? "{}");

function normal(...key) {
  const [a, b] = [chance("a", seed, ...key), chance("b", seed, ...key)];
  return Math.sqrt(-2 * Math.log(1 - a)) * Math.cos(2 * Math.PI * b);
}

/**
 * Log-normal, as fitted to the model calls of τ-bench's 200 published GPT-4o airline conversations: a median of 18,
 * and in the logarithm a deviation of 0.36 between tasks and of 0.27 within one.
 */
function callsOf(instruction, task, trial) {
  return Math.ceil(18 * Math.exp(0.36 * normal(task) + 0.27 * normal(task, trial, instruction)));
}

async function callAgent(episode) {
  const { instruction, taskId, trial } = episode;
  const calls = isUneven ? callsOf(instruction, taskId, trial) : 1;
  for (let call = 0; call < calls; call++) {
    const transcript = [{ from: "customer", text: `Task ${taskId}, turn ${call}`, calls: [] }];
    await episode.target({ policy: "Answer.", tools: [], transcript, seed: trial });
  }
}

export default ticketsProvider({ seed, test: ["u0"], before: callAgent });
