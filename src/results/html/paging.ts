import type { Medium } from "./document.js";
import { html, type Part, whole } from "./markup.js";

/** Who reads the page, and which page of each long list they asked for. */
export interface Reader {
  medium: Medium;
  query: URLSearchParams;
}

export interface List<T> {
  /** Its parameter in the query. */
  name: string;
  /** The id of the element that shows it. */
  anchor: string;
  noun: string;
  items: readonly T[];
  size: number;
  /** What a file keeps when it cannot keep all. Default: the first. */
  essential?: readonly T[];
}

/** One page of a list, with links to the others; or, in a file, what fits and a note of what does not. */
export function pageOf<T>({ medium, query }: Reader, list: List<T>): { items: readonly T[]; note: Part } {
  const { name, anchor, noun, items, size } = list;
  if (items.length <= size) return { items, note: null };
  if (medium === "file") {
    const kept = (list.essential ?? items).slice(0, size);
    const note = html`<p class="left-out">This file shows ${whole(kept.length)} of the ${whole(items.length)} ${noun}. <code>pawl ui</code> shows them all.</p>`;
    return { items: kept, note };
  }
  const last = Math.ceil(items.length / size);
  const page = Math.min(last, Math.max(1, Math.trunc(Number(query.get(name))) || 1));
  const link = (to: number, text: string): Part => {
    const changed = new URLSearchParams(query);
    changed.set(name, String(to));
    return (
      to !== page && to >= 1 && to <= last && html`<a href="?${changed.toString()}#${anchor}">${text}</a>`
    );
  };
  const from = (page - 1) * size;
  const shown = items.slice(from, from + size);
  const note = html`<nav class="pager" aria-label="Pages of ${noun}">
    <span>${whole(from + 1)} to ${whole(from + shown.length)} of ${whole(items.length)} ${noun}</span>
    ${link(1, "First")}${link(page - 1, "Previous")}${link(page + 1, "Next")}${link(last, "Last")}</nav>`;
  return { items: shown, note };
}
