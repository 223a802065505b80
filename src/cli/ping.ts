import type { ChatRequest } from "../core/chat.js";
import { InputError, messageOf } from "../core/errors.js";
import { type Experiment, ROLES } from "../core/experiment.js";
import { tell } from "../core/terminal.js";
import { readKeys } from "../experiment/keys.js";
import { ROLE_NAMES } from "../experiment/roles.js";
import { createGateway } from "../models/gateway.js";

const REQUEST: ChatRequest = { messages: [{ role: "user", content: "Reply with the one word OK." }] };

/** Sends one tiny request for each role, with its own parameters, and reports every role that fails. */
export async function ping(experiment: Experiment): Promise<void> {
  const gateway = createGateway({
    models: experiment.models,
    keys: await readKeys(experiment),
    outageSeconds: 0,
  });
  const nothing = async (): Promise<void> => {};
  const hooks = {
    signal: new AbortController().signal,
    reserve: nothing,
    refund: nothing,
    retrying: nothing,
  };
  const problems: string[] = [];
  for (const role of ROLES.filter((each) => experiment.models[each])) {
    const { label } = ROLE_NAMES[role];
    try {
      const { ms } = await gateway.send(role, REQUEST, hooks);
      tell(`The ${label}, ${experiment.models[role]?.name}, answered in ${Math.round(ms)} ms.`);
    } catch (error) {
      problems.push(
        `${messageOf(error)}\nCheck the ${label}'s model_name, api_key and base_url, and try again.`,
      );
    }
  }
  await gateway.close();
  if (problems.length > 0) throw new InputError(problems);
}
