import { z } from "zod";
import { defineOptions } from "../../../core/options.js";
import { choice, numeric, whole } from "../../../experiment/schema-values.js";

export interface OproSettings {
  historySize: number;
  scoreThreshold: number;
  fewShotSize: number;
  selection: "full" | "race";
}

declare module "../../../core/experiment.js" {
  interface Algorithm extends OproSettings {}
}

export const options = defineOptions({
  keys: {
    history_size: whole(1).default(20).describe("The best earlier instructions shown to the optimiser."),
    score_threshold: numeric(z.number().min(0).max(1))
      .default(0.1)
      .describe("Instructions that scored less, on a scale from 0 to 1, are not shown."),
    few_shot_size: whole(0).default(3).describe("Train conversations shown to the optimiser."),
    selection: choice(["full", "race"])
      .default("full")
      .describe("full scores every candidate on every train task; race drops losers early."),
  },
  resolve: (given): OproSettings => ({
    historySize: given.history_size,
    scoreThreshold: given.score_threshold,
    fewShotSize: given.few_shot_size,
    selection: given.selection,
  }),
  asFile: (settings) => ({
    history_size: settings.historySize,
    score_threshold: settings.scoreThreshold,
    few_shot_size: settings.fewShotSize,
    selection: settings.selection,
  }),
});
