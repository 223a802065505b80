import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { count } from "../../core/figures.js";
import type { Store } from "../../store/tables.js";
import type { Result } from "../result.js";
import { documentOf } from "./document.js";
import { episodeDetail } from "./episode.js";
import { candidateDetail } from "./instruction.js";
import { type Html, html, time, whole } from "./markup.js";
import { runPage } from "./run-page.js";
import { readRunView } from "./run-view.js";

/** How much markup a file holds for its dialog, before compression. It bounds the file's size and its making. */
const ROOM = { episode: 32_000_000, candidate: 4_000_000 };

/** The browser inflates one pack to show one conversation, and none to show the page. */
const PACK = 500_000;

/** Renders and compresses details in the order given, until their room is used up. */
async function packsOf(
  kind: keyof typeof ROOM,
  ids: readonly string[],
  render: (id: string) => Promise<Html | null>,
): Promise<{ packs: Html[]; kept: number }> {
  const packs: Html[] = [];
  let [kept, used] = [0, 0];
  while (kept < ids.length && used < ROOM[kind]) {
    const details: Record<string, string> = {};
    for (const full = used + PACK; kept < ids.length && used < full; kept++) {
      const id = ids[kept] ?? "";
      const markup = (await render(id))?.toString() ?? "";
      details[`${kind}=${id}`] = markup;
      used += markup.length;
    }
    const packed = (await promisify(gzip)(JSON.stringify(details))).toString("base64");
    packs.push(
      html`<script type="text/plain" data-details="${Object.keys(details).join(" ")}">${packed}</script>\n`,
    );
  }
  return { packs, kept };
}

/** A run's report as one self-contained page. `finished` is its result, if the caller has that already. */
export async function reportHtml(store: Store, runId: string, finished?: Result): Promise<string> {
  const view = await readRunView(store, runId, { medium: "file", query: new URLSearchParams() }, finished);
  const { run, result } = view;
  const page = await runPage(view);
  const episodes = await packsOf("episode", page.episodes, (id) => episodeDetail(store, run, id, "file"));
  const candidates = await packsOf("candidate", page.candidates, (id) => candidateDetail(store, run, id));
  const all = Math.max(result.episodes.done, page.episodes.length);
  const instructions = result.candidates?.length ?? 1;
  const holds =
    episodes.kept >= all && candidates.kept >= instructions
      ? "This file holds every conversation and instruction of the run."
      : html`To stay small, this file holds ${whole(episodes.kept)} of the ${count(all, "conversation")} and ${whole(candidates.kept)} of the ${count(instructions, "instruction")}:
        the sealed episodes first, then the winner's and the baseline's, then the best candidates'. <code>pawl ui</code> shows them all.`;
  const footer = html`<footer id="contents"><p>${holds} Written ${time(new Date().toISOString())} UTC.</p>
    <noscript><p>Opening a conversation needs JavaScript.</p></noscript></footer>`;
  const missing = html`<template id="missing"><article class="episode"><h3></h3><p class="left-out">This file leaves it out, to stay small. <code>pawl ui</code> shows every conversation and instruction of ${run.id}.</p></article></template>`;
  return documentOf("file", {
    ...page,
    main: [page.main, footer],
    after: [page.after, missing, episodes.packs, candidates.packs],
  });
}
