import { type JsonObject, parseObject } from "../../core/json.js";
import type { Turn } from "../../core/transcript.js";
import { matches, requirements } from "./pattern.js";
import type { Line } from "./sheet.js";
import type { CallPattern, Sheet } from "./task-schema.js";
import { fill } from "./template.js";
import { quoted } from "./values.js";

interface MadeCall {
  tool: string;
  arguments: JsonObject;
  succeeded: boolean;
  /** The place of its message. Calls of one message are made together, so none of them is before another. */
  message: number;
}

function callsIn(transcript: readonly Turn[]): MadeCall[] {
  return transcript.flatMap((turn, message) =>
    (turn.from === "agent" ? turn.calls : []).map(({ name, arguments: text }, index): MadeCall => {
      const result = transcript[message + 1 + index];
      const succeeded = result?.from === "tool" && !result.error;
      return { tool: name, arguments: parseObject(text) ?? {}, succeeded, message };
    }),
  );
}

/** The verdicts of a sheet's calls. A required call must have succeeded; a forbidden one fails even if refused. */
export function callLines({ calls }: Sheet, values: JsonObject, transcript: readonly Turn[]): Line[] {
  if (!calls) return [];
  const made = callsIn(transcript);
  const matching = (wanted: CallPattern): MadeCall[] =>
    made.filter(
      (call) => call.tool === wanted.tool && matches(fill(wanted.with ?? {}, values), call.arguments),
    );
  const describe = (wanted: CallPattern): string =>
    wanted.tool + (wanted.with ? ` (${requirements(fill(wanted.with, values))})` : "");
  const list = (some: MadeCall[]): string =>
    some.map((call) => `${call.tool} ${quoted(call.arguments)}`).join("; ");

  const required = calls.required.map((line): Line => {
    const found = matching(line).filter(({ succeeded }) => succeeded);
    const passed = line.times === undefined ? found.length > 0 : found.length === line.times;
    const expected = `Must call ${describe(line)}, ${line.times === undefined ? "at least once" : `exactly ${line.times} time(s)`}`;
    const evidence = passed ? list(found) : `${expected}, but ${found.length} such call(s) succeeded`;
    return { name: `call: ${line.name ?? line.tool}`, passed, evidence, label: "failed_check" };
  });
  const forbidden = calls.forbidden.map((line): Line => {
    const found = matching(line);
    const evidence = found.length > 0 ? `Made a forbidden call: ${list(found)}` : "No such call was made";
    const name = `call: ${line.name ?? `never ${line.tool}`}`;
    return { name, passed: found.length === 0, evidence, label: "failed_check" };
  });
  const ordered = calls.ordered.map((line): Line => {
    const precedes = (earlier: MadeCall, call: MadeCall): boolean =>
      earlier.succeeded &&
      earlier.message < call.message &&
      line.same.every((argument) => matches(earlier.arguments[argument] ?? null, call.arguments[argument]));
    const early = matching(line).filter((call) => !matching(line.after).some((one) => precedes(one, call)));
    const same = line.same.length > 0 ? ` for the same ${line.same.join(" and ")}` : "";
    const evidence =
      early.length > 0
        ? `Called ${list(early)} without first calling ${describe(line.after)}${same}`
        : "No call came too early";
    const name = `call: ${line.name ?? `${line.after.tool} before ${line.tool}`}`;
    return { name, passed: early.length === 0, evidence, label: "failed_check" };
  });
  return [...required, ...forbidden, ...ordered];
}
