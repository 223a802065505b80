import type { Settings } from "./desk-schema.js";

/** How the official SDKs refuse arguments, which they do before the tool runs. */
const INVALID_ARGUMENTS =
  /^(MCP error -32602: )?Input validation error: |^Error executing tool \S+: \d+ validation errors? for \S+Arguments/;

/** The error says that the world no longer exists. */
export function isGone({ world }: Settings, error: string): boolean {
  return !!world.gone && new RegExp(world.gone).test(error);
}

/** The error says that nothing was done, so the Target is shown it. */
export function isHandled(settings: Settings, error: string): boolean {
  const handled = [INVALID_ARGUMENTS, ...settings.handled_errors];
  return !isGone(settings, error) && handled.some((source) => new RegExp(source).test(error));
}
