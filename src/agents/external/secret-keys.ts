import { z } from "zod";
import { InputError } from "../../core/errors.js";
import type { OptionsContext } from "../../core/options.js";
import { text } from "../../experiment/schema-values.js";
import { NAMED_AS_KEY, unsetVariables } from "../../experiment/secret-variables.js";

/** A block whose `${VAR}` a worker reads when it needs it, so that no secret is stored with the run. */
export const secretBlock = () => z.record(z.string(), text()).optional();

export function refuseLiteralSecrets(
  key: string,
  block: Record<string, string>,
  context: OptionsContext,
): void {
  const [name] =
    Object.entries(block).find(([name, value]) => NAMED_AS_KEY.test(name) && !/\$\{\w+/.test(value)) ?? [];
  if (name === undefined) return;
  context.refuse(
    key,
    `gives ${name} as plain text, which would be stored with the run.\nPut it in a variable, and write \${YOUR_VARIABLE} here.`,
  );
}

export function checkVariables(key: string, block: Record<string, string>): void {
  const problems = Object.entries(block).flatMap(([name, value]) =>
    unsetVariables(value).map(
      (variable) => `agent.${key}.${name} needs ${variable}, which is not set.\nSet that variable.`,
    ),
  );
  if (problems.length > 0) throw new InputError(problems);
}
