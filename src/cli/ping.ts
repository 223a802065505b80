import { firstRequests } from "../control/first-requests.js";
import type { Benchmark } from "../core/benchmark.js";
import type { CallHooks } from "../core/chat.js";
import { InputError, messageOf } from "../core/errors.js";
import { ROLES } from "../core/experiment.js";
import { HoldError } from "../core/hold.js";
import { tell } from "../core/terminal.js";
import { readKeys } from "../experiment/keys.js";
import { ROLE_NAMES } from "../experiment/roles.js";
import { createGateway } from "../models/gateway.js";
import type { NewRun } from "../store/runs.js";

/** Sends each role a request as the run would, with its own parameters, and reports every role that fails. */
export async function ping(run: NewRun, benchmark: Benchmark): Promise<void> {
  const { experiment } = run;
  const requests = await firstRequests(run, benchmark);
  const { models, rules } = experiment;
  const gateway = createGateway({ models, rules, keys: await readKeys(experiment), outageSeconds: 0 });
  const nothing = async (): Promise<void> => {};
  const problems: string[] = [];
  for (const role of ROLES.filter((each) => models[each])) {
    const { label } = ROLE_NAMES[role];
    const hooks: CallHooks = {
      signal: new AbortController().signal,
      reserve: nothing,
      refund: nothing,
      retrying: nothing,
      changed: async (change) => tell(`In the ${label}'s request, ${change}.`),
      mustFit: true,
    };
    try {
      const { ms } = await gateway.send(role, requests[role], hooks);
      tell(`The ${label}, ${models[role]?.name}, answered in ${Math.round(ms)} ms.`);
    } catch (error) {
      const advice =
        error instanceof HoldError && error.hold.cause === "endpoint_refused"
          ? beforeAnyRun(error.hold.wayOut)
          : `Check the ${label}'s model_name, api_key and base_url, and try again.`;
      problems.push(`${messageOf(error)}\n${advice}`);
    }
  }
  await gateway.close();
  if (problems.length > 0) throw new InputError(problems);
}

/** A hold's way out, where there is no run to resume and no episode to rule on. */
function beforeAnyRun(wayOut: string): string {
  return wayOut
    .split("\n")
    .filter((line) => !/<episode>|--finish/.test(line))
    .map((line) => line.replace("pawl resume <run> --", "--").replace(": pawl resume <run>", " try again."))
    .join("\n");
}
