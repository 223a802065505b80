import { shownPath } from "../../../experiment/read-text.js";
import type { Desk } from "../desk.js";
import { Unusable } from "./conversation.js";
import { successfulCalls, writesOf } from "./draft-task.js";
import { type Original, Originals } from "./duplicates.js";
import { fingerprintOf } from "./fingerprint.js";
import { type Entry, readLogs } from "./read-logs.js";

export interface Skipped {
  source: string;
  reason: string;
}

export interface LogSurvey {
  logs: number;
  merged: number;
  skipped: Skipped[];
  /** The logs to draft, by their position among all. */
  originals: Map<number, Original>;
  /** Of those, how many have calls, and how many writes they have in all. */
  withCalls: number;
  writes: number;
}

function placeOf({ file, line }: Entry): string {
  return `${shownPath(file)}:${line}`;
}

/** Reads every log, and keeps only a fingerprint of each. It calls no tool and no model. */
export async function surveyLogs(
  files: string[],
  desk: Desk,
  tell: (line: string) => void,
): Promise<LogSurvey> {
  const known = new Originals(desk.tasks);
  const survey: LogSurvey = {
    logs: 0,
    merged: 0,
    skipped: [],
    originals: new Map(),
    withCalls: 0,
    writes: 0,
  };
  let last = { place: "", count: 0 };
  for await (const entry of readLogs(files)) {
    const position = survey.logs++;
    const place = placeOf(entry);
    last = { place, count: last.place === place ? last.count + 1 : 1 };
    // A file may have all of its conversations on one line.
    const source = last.count > 1 ? `${place} (conversation ${last.count})` : place;
    try {
      if ("problem" in entry) throw new Unusable(entry.problem);
      const writes = writesOf(entry.log, desk.settings);
      const original = known.add(source, fingerprintOf(entry.log, writes));
      if (original.source !== source) {
        survey.merged += 1;
        continue;
      }
      survey.originals.set(position, original);
      survey.withCalls += Number(successfulCalls(entry.log, desk.settings).length > 0);
      survey.writes += writes.length;
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      survey.skipped.push({ source, reason: error.message });
      tell(`Skipped ${source}  ${error.message}`);
    }
  }
  known.assignSplits();
  return survey;
}
