import type { Ask, ChatRequest } from "../core/chat.js";
import { askUntilUsable } from "./ask-until-usable.js";
import type { Judging } from "./judge.js";

/** "No idea" and "I cannot say yes" are no answers, so the word must stand by itself. */
const AT_START = /^\W*(yes\b|no(?=[ \t]*(?:$|[^\w \t])))/i;
const AT_END = /(?:[^\w \t]|\bis) *[*"'`]*(yes|no)\W*$/i;

/** Null unless the text begins or ends with one of the two words, and not with both. */
export function readYesOrNo(text: string): boolean | null {
  const said = (AT_START.exec(text) ?? AT_END.exec(text.trim().slice(-80)))?.[1]?.toLowerCase();
  const words = text.toLowerCase().match(/\w+/g) ?? [];
  if (!said || [words[0], words.at(-1)].includes(said === "yes" ? "no" : "yes")) return null;
  return said === "yes";
}

/** The judge's answer to one question. One that cannot be read is never a no. */
export function judgeYesOrNo(
  ask: Ask,
  request: ChatRequest,
  { asks, onUnreadable }: Judging,
): Promise<boolean> {
  return askUntilUsable(ask, request, {
    role: "judge",
    asks,
    onUnusable: onUnreadable,
    reminder: "Reply with one word: Yes or No.",
    read({ text }) {
      const value = readYesOrNo(text);
      return value === null
        ? { kind: "unusable", problem: "it was neither Yes nor No" }
        : { kind: "usable", value };
    },
  });
}
