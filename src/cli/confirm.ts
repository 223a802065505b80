import { createInterface } from "node:readline/promises";
import { InputError } from "../core/errors.js";
import { printable } from "../core/terminal.js";

/** Asks at a terminal. Throws with `advice` if there is none, or the answer is not yes. */
export async function confirm(warning: string, question: string, advice: string): Promise<void> {
  if (process.stdin.isTTY && process.stderr.isTTY) {
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await terminal.question(`${printable(warning)} ${question} [y/N] `).catch(() => "");
    terminal.close();
    if (/^y(es)?$/i.test(answer.trim())) return;
  }
  throw new InputError(`${warning}\n${advice}`);
}
