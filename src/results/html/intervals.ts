import { percent, points, range } from "../../core/figures.js";
import type { Comparison, Estimate } from "../result.js";
import type { Interval } from "../stats/mean.js";
import { type Html, html, type Part } from "./markup.js";

// Places are percentages of the drawing, so it fits any width and its text keeps its size.
const place = (share: number): string => `${(100 * share).toFixed(2)}%`;

function whisker(at: (value: number) => string, value: number, [low, high]: Interval): Html {
  return html`<line class="whisker" x1="${at(low)}" x2="${at(high)}" y1="50%" y2="50%"/><circle cx="${at(value)}" cy="50%" r="6"/>`;
}

function rule(kind: string, x: string): Html {
  return html`<line class="${kind}" x1="${x}" x2="${x}" y1="0" y2="100%"/>`;
}

function row(tone: string, name: Part, figure: string, detail: string, drawing: Part): Html {
  return html`<div class="interval ${tone}"><span class="name">${name}</span>
    <span class="figure"><b>${figure}</b> <small>${detail}</small></span>
    <svg aria-hidden="true">${drawing}</svg></div>`;
}

function axis(ticks: readonly (readonly [x: string, label: string])[]): Html {
  return html`<div class="interval axis"><svg aria-hidden="true">${ticks.map(
    ([x, label]) => html`<text x="${x}" y="13" text-anchor="middle">${label}</text>`,
  )}</svg></div>`;
}

export interface Row {
  name: Part;
  tone: string;
  /** A mean with no interval is an optimiser's own estimate. */
  score: Pick<Estimate, "mean_reward" | "interval"> & { floor: { mean_reward: number } | null };
}

/** Means with their 95% intervals on one scale, above the do-nothing floor of the same tasks. */
export function intervals(rows: readonly Row[]): Html {
  const ticks = [0, 0.25, 0.5, 0.75, 1];
  const floor = rows[0]?.score.floor ?? null;
  const ground = [
    ticks.map((tick) => rule("grid-line", place(tick))),
    floor && html`<rect class="floor-area" width="${place(floor.mean_reward)}" height="100%"/>`,
    floor && rule("floor-line", place(floor.mean_reward)),
  ];
  return html`${rows.map(({ name, tone, score: { mean_reward: mean, interval } }) =>
    row(
      tone,
      name,
      percent(mean),
      interval ? range(interval) : mean === null ? "no episode was scored" : "estimated",
      [ground, mean !== null && whisker(place, mean, interval ?? [mean, mean])],
    ),
  )}
  ${floor && row("floor", "Doing nothing", percent(floor.mean_reward), "the floor", ground)}
  ${axis(ticks.map((tick) => [place(tick), `${100 * tick}%`]))}`;
}

/** The paired difference and its interval, against zero. The scale has room for all `ends`. */
export function difference(
  { gain, interval, verdict }: Comparison,
  name = "Difference",
  ends: readonly number[] = interval,
): Html {
  const reach = [0.1, 0.2, 0.5].find((most) => ends.every((end) => Math.abs(end) <= most)) ?? 1;
  const at = (value: number): string => place(0.5 + value / reach / 2);
  const ticks = [-1, -0.5, 0, 0.5, 1].map((share) => share * reach);
  return html`${row(verdict, name, points(gain), `${range(interval, points)} points`, [
    ticks.map((tick) => rule(tick === 0 ? "zero-line" : "grid-line", at(tick))),
    whisker(at, gain, interval),
  ])}
  ${axis(ticks.map((tick) => [at(tick), points(tick).replace(".0", "")]))}`;
}
