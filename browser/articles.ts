// What the dialog shows for a key such as `episode=c3.12.0`, `episode=c3.12.0&beside=c1.12.2` or `candidate=c3`.
// With `before` in place of `beside`, the second episode stands on the right.
import { ask, element, readIndex, served, unpack } from "./packs.js";

const BASELINE = "c0";

export interface Articles {
  opened: HTMLElement;
  other: HTMLElement | null;
  /** The other side is the earlier one, and stands on the left. */
  otherFirst: boolean;
}

async function markupOf(kind: string, id: string): Promise<string | null> {
  if (served) return (await ask("detail", { [kind]: id }))?.text() ?? null;
  const pack = document.querySelector(`script[data-details~="${CSS.escape(`${kind}=${id}`)}"]`);
  return pack && ((await unpack<Record<string, string>>(pack))[`${kind}=${id}`] ?? null);
}

async function articleOf(kind: string, id: string): Promise<HTMLElement | null> {
  const innerHTML = (await markupOf(kind, id)) ?? "";
  return element("div", { innerHTML }).querySelector("article");
}

/** The same task as the baseline played it; or, for the baseline's own episode, as the leader did. */
async function counterpart(episode: string): Promise<HTMLElement | null> {
  const [, candidate, task, trial] = /^([^.]+)\.(.+)\.(\d+)$/.exec(episode) ?? [];
  const leader = document.querySelector<HTMLElement>("[data-leader]")?.dataset.leader;
  const other = candidate === BASELINE ? leader : BASELINE;
  if (!leader || !candidate || other === candidate) return null;
  return (
    (await articleOf("episode", `${other}.${task}.${trial}`)) ?? articleOf("episode", `${other}.${task}.0`)
  );
}

function notice(kind: string, id: string, text: string): HTMLElement {
  const article = element("article", { className: "notice" }, element("p", { className: "left-out" }, text));
  article.dataset.title = `${kind} ${id}`;
  return article;
}

async function whyMissing(kind: string, id: string): Promise<string> {
  const link = CSS.escape(`#${kind}=${id}`);
  const linked = document.querySelector(`main a[href^="${link}&"], main a[href="${link}"]`);
  const field = kind === "episode" ? 0 : 1;
  const exists = !served && (linked !== null || (await readIndex()).some((entry) => entry[field] === id));
  return exists
    ? "This file leaves it out, to stay small. pawl ui shows every conversation and instruction."
    : `There is no such ${kind}.`;
}

export async function articlesFor(key: string): Promise<Articles> {
  const [kind = "", id = "", word, beside] = key.split(/[=&]/);
  try {
    const [own, other] = await Promise.all([
      articleOf(kind, id),
      beside ? articleOf(kind, beside) : kind === "episode" ? counterpart(id) : null,
    ]);
    if (!own) return { opened: notice(kind, id, await whyMissing(kind, id)), other: null, otherFirst: false };
    return { opened: own, other, otherFirst: beside ? word === "beside" : !id.startsWith(`${BASELINE}.`) };
  } catch {
    const text = served ? "pawl ui does not answer. This will open when it does." : "This file is damaged.";
    return { opened: notice(kind, id, text), other: null, otherFirst: false };
  }
}
