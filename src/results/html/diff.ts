import { diffArrays, diffWordsWithSpace } from "diff";

export interface Change {
  kind: "same" | "removed" | "added";
  text: string;
}

/** A diff takes time with the square of its edits. Beyond these, the text counts as rewritten. */
const MOST_EDITS = { sentences: 400, words: 60 };

const sentencesOf = (text: string): string[] => text.split(/(?<=[.!?] |\n)|(?=\n)/);

function kindOf({ added, removed }: { added: boolean; removed: boolean }): Change["kind"] {
  return added ? "added" : removed ? "removed" : "same";
}

/** By words where most of a passage stands; otherwise whole, which reads better than scattered words. */
function replaced(before: string, after: string): Change[] {
  const edits = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS.words }) ?? [];
  const changes = edits.map((edit) => ({ kind: kindOf(edit), text: edit.value }));
  const kept = changes.reduce((sum, { kind, text }) => sum + (kind === "same" ? text.length : 0), 0);
  if (kept > 0.6 * Math.max(before.length, after.length)) return changes;
  return [
    { kind: "removed", text: before },
    { kind: "added", text: after },
  ];
}

/** How one instruction became another. Without the removals it is `after`, and without the additions `before`. */
export function changesBetween(before: string, after: string): Change[] {
  const edits = diffArrays(sentencesOf(before), sentencesOf(after), { maxEditLength: MOST_EDITS.sentences });
  if (!edits) return replaced(before, after);
  const changes: Change[] = [];
  let [removed, added] = ["", ""];
  const flush = (): void => {
    changes.push(...replaced(removed, added));
    [removed, added] = ["", ""];
  };
  for (const edit of edits) {
    const text = edit.value.join("");
    // A line end alone is no common ground between two rewritten passages.
    const between = kindOf(edit) === "same" && text.trim() === "";
    if (edit.removed || between) removed += text;
    if (edit.added || between) added += text;
    if (kindOf(edit) !== "same" || between) continue;
    flush();
    changes.push({ kind: "same", text });
  }
  flush();
  return changes.filter(({ text }) => text !== "");
}
