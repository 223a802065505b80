import { diskFull, fileSizeLimit, halfWritten, powerCut } from "./disk.js";
import {
  bridgeDiesOnOneTask,
  bridgeHangs,
  bridgeHangsOnOneTask,
  bridgeRubbish,
  toolDiffers,
  toolDiffersTwice,
} from "./engine.js";
import { ctrlC, kill, killWhileResuming } from "./kills.js";
import type { Phase } from "./moments.js";
import {
  cutBodies,
  downForGood,
  flaky,
  hungSockets,
  keyRevoked,
  outage,
  quotaSpent,
  resetSockets,
} from "./outages.js";
import type { Fault, FaultScenario } from "./scenario.js";
import {
  asleep,
  clockSetBack,
  IMPATIENT,
  SHORT_SLEEP,
  secondWorker,
  stopInWrite,
  takeOver,
} from "./suspensions.js";
import type { Variant } from "./variants.js";

type Run = Omit<FaultScenario, "seed">;

const CALLING: Phase[] = ["conversing", "judging", "sealed test", "proposing", "conversing"];
const UNCALLING: Phase[] = ["freezing", "writing the result", "freezing", "writing the result"];

/** Deals the faults out to the phases in turn, beginning with phase number `first`. */
function deal(faults: Fault[], first = 0, phases = CALLING): Run["faults"] {
  return faults.map((fault, index) => [fault, phases[(first + index) % phases.length] ?? "conversing"]);
}

function times<T>(count: number, ...items: T[]): T[] {
  return Array.from({ length: count }, () => items).flat();
}

function kills(turn: number): Run {
  const separate = turn % 3 === 1;
  const host = separate ? kill.worker : kill.cli;
  const beside = [kill.bridge, kill.server, kill.bridge, kill.server, kill.supervisor];
  const last = [host, kill.all, kill.server, kill.node, kill.bridge, kill.all, host];
  const interrupts = separate ? [host, killWhileResuming] : [ctrlC, ctrlC, ctrlC];
  return {
    ...(separate && { host: "worker" }),
    faults: [
      ...deal([host, kill.all, kill.node, host, ...interrupts, ...beside, kill.bridge], turn),
      ...deal(times(2, ...last).slice(turn, turn + 4), 0, UNCALLING),
    ],
  };
}

const BAD_ANSWERS = [flaky, cutBodies, resetSockets, cutBodies];

const VARIANTS: Variant[] = [
  { optimiser: "playbook", target: "miniagent" },
  { optimiser: "gepa", target: "http" },
  { optimiser: "playbook", target: "command" },
];

function mixed(variant: Variant, turn: number): Run {
  const faults = [
    kill.cli,
    kill.all,
    kill.bridge,
    kill.node,
    ctrlC,
    kill.server,
    kill.cli,
    flaky,
    cutBodies,
    outage(2),
  ];
  return { variant, faults: [...deal(faults, turn), [kill.cli, "freezing"]] };
}

/** The whole suite: its parts, and the runs of each. */
export const PARTS: Record<string, Run[]> = {
  kills: [0, 1, 2, 3, 4, 5, 6].map(kills),
  variants: [
    ...VARIANTS.map(mixed),
    // These rounds have several stages, so a power cut also falls between two pages of one round.
    {
      variant: { optimiser: "playbook", target: "miniagent" },
      faults: deal(times(6, powerCut), 0, ["conversing", "proposing"]),
    },
  ],
  suspensions: [
    { faults: deal([takeOver, clockSetBack, takeOver, kill.cli, stopInWrite, clockSetBack]) },
    { host: "worker", faults: deal([takeOver, takeOver, stopInWrite, clockSetBack, kill.worker], 1) },
    // Longer than Temporal's long polls and the local activity's timeout too.
    { ...IMPATIENT, faults: deal([asleep(75), ...times(2, asleep(SHORT_SLEEP), clockSetBack)], 1) },
    {
      faults: [
        [secondWorker, "proposing"],
        ...deal(times(2, asleep(SHORT_SLEEP), clockSetBack), 0, ["sealed test"]),
      ],
    },
  ],
  endpoint: [
    { faults: deal([outage(60), ...times(4, ...BAD_ANSWERS), ...times(3, outage(2))]) },
    {
      set: { ...IMPATIENT.set, "run.outage_seconds": 600 },
      faults: deal(times(3, hungSockets, ...BAD_ANSWERS.slice(1))),
    },
    { set: { "run.outage_seconds": 3 }, faults: deal(times(3, downForGood, keyRevoked, quotaSpent)) },
  ],
  engine: [
    {
      env: { PAWL_BRIDGE_TIMEOUT: "5" },
      faults: [
        ...deal([...times(5, bridgeRubbish), bridgeHangs, bridgeHangs], 0, ["conversing", "judging"]),
        [bridgeHangsOnOneTask, "sealed test"],
      ],
    },
    {
      faults: [
        ...deal(times(4, bridgeRubbish), 0, ["conversing", "proposing"]),
        [bridgeDiesOnOneTask, "sealed test"],
      ],
    },
    { faults: deal([toolDiffers, toolDiffersTwice, toolDiffers], 0, ["conversing"]) },
  ],
  disk: [
    {
      faults: [
        ...deal([diskFull, fileSizeLimit, diskFull, diskFull, fileSizeLimit]),
        [diskFull, "freezing"],
        ...deal(times(2, halfWritten.result), 0, ["writing the result"]),
      ],
    },
    {
      faults: [
        ...deal([...times(4, halfWritten.logs), halfWritten.serverState, halfWritten.serverDatabase]),
        ...deal(times(2, halfWritten.logs), 0, UNCALLING),
      ],
    },
    { faults: [...deal(times(6, powerCut)), ...deal(times(2, powerCut), 0, UNCALLING)] },
  ],
};
