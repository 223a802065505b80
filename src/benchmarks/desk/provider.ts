import type { BenchmarkProvider } from "../../core/benchmark.js";
import type { Experiment } from "../../core/experiment.js";
import { shownPath } from "../../experiment/read-text.js";
import { type Desk, loadDesk } from "./desk.js";
import { nameOf, type Safety } from "./desk-schema.js";

function deskOf({ benchmark: { source } }: Experiment): Promise<Desk> {
  if (source.name !== "mcp") throw new Error(`A ${source.name} experiment has no desk.`);
  return loadDesk(source.desk);
}

function describeWrite(name: string, { key_argument, look_up, idempotent }: Safety): string {
  if (key_argument) return `${name} (idempotency key)`;
  if (look_up) return `${name} (look-up, ${look_up.settle_seconds} s to settle)`;
  return `${name} (${idempotent ? "harmless to repeat" : "holds if its outcome is unknown"})`;
}

function planNotes({ folder, name, settings, tasks }: Desk): string[] {
  const { argument, env, setup, teardown } = settings.world;
  const naming = argument ? `the argument ${argument}` : `the variable ${env}`;
  const writes = Object.entries(settings.writes).map(([tool, safety]) => describeWrite(tool, safety));
  const steps = [...setup, ...tasks.flatMap((task) => task.setup), ...teardown];
  const upkeep = new Set(steps.map((step) => describeWrite(nameOf(step), step)));
  return [
    `Desk: ${name}, in ${shownPath(folder)}`,
    `Worlds: ${(argument ?? env) ? `one for each episode, named by ${naming}` : "shared, so episodes run one at a time"}`,
    `Live write tools: ${[...writes, "any tool of the server's that the desk does not list"].join(", ")}`,
    ...(upkeep.size > 0 ? [`Live writes in set-up and teardown: ${[...upkeep].join(", ")}`] : []),
  ];
}

/** A team's own tools, behind an MCP server. */
export const mcp: BenchmarkProvider = {
  async survey(experiment) {
    const desk = await deskOf(experiment);
    return {
      pool: desk.tasks.map(({ id, split, sheet, must_pass }) => ({
        id,
        nativeSplit: split ?? null,
        needsJudge: sheet.told.length > 0,
        ...(must_pass && { mustPass: true }),
      })),
      nativeTest: desk.tasks.filter(({ split }) => split === "test").map(({ id }) => id),
      unofficial: ["A desk is no published benchmark, so its test is always an experiment hold-out."],
      notes: planNotes(desk),
    };
  },

  async open(experiment, host) {
    // The MCP SDK is slow to load, and a plan has no use for it.
    const [desk, { openDesk }] = await Promise.all([deskOf(experiment), import("./open.js")]);
    return openDesk(desk, experiment, host);
  },
};
