import { race } from "./race.js";
import type { Selection } from "./selection.js";
import { bestOnTrain } from "./standings.js";

/** Plain OPRO: every candidate runs every train task, and the best train score wins. */
const full: Selection = {
  looksBack: { best: 0, latest: 0 },
  stage: ({ tasks }, { entrants }, index) =>
    index === 0 && entrants.length > 0 ? { candidates: [...entrants], tasks: [...tasks] } : null,
  finals: () => null,
  winner: bestOnTrain,
  mostEpisodes: (size) => ({ perRound: size.candidatesPerRound * size.trainTasks * size.trials, finals: 0 }),
};

export function selectionFor(name: "full" | "race"): Selection {
  return name === "full" ? full : race;
}
