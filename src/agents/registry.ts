import { defineOptions } from "../core/options.js";

export const TARGETS = {
  miniagent: { options: defineOptions({ keys: {}, resolve: () => ({}), asFile: () => ({}) }) },
};
