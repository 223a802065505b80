import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesIn } from "../../benchmarks/python/data-files.js";
import {
  DOMAIN_FILES,
  type Domain,
  FOLDER_EXTENSIONS,
  GUIDELINE_FILES,
} from "../../benchmarks/tau2/published.js";
import { readPools, readTasks, type Task } from "../../benchmarks/tau2/tasks.js";
import type { ChatMessage } from "../../core/chat.js";

/**
 * How scripted models, which keep no state, know the task. The customer finds its scenario in the task
 * file and opens with that task's case number, from which the Target and the judge find it too.
 */
export interface Cases {
  ofScenario(simulatorPrompt: string): { task: Task; number: number };
  /** The tasks whose case numbers are in this text. */
  mentionedIn(text: string): Task[];
  ofConversation(messages: readonly ChatMessage[]): Task;
}

const CASE_NUMBER = /case number is (\d+)/g;

export function loadCases(folder: string): Cases {
  const tasks = readTasks(folder);
  const scenarios = tasks.map((task, index) => {
    const { instructions } = task.user_scenario;
    const parts = typeof instructions === "string" ? [instructions] : Object.values(instructions);
    return { task, number: index + 1, parts: parts.map((part) => squeeze(String(part ?? ""))) };
  });
  // One scenario may hold the whole of another, so the longest that fits is taken.
  scenarios.sort((a, b) => b.parts.join("").length - a.parts.join("").length);
  const found = new Map<string, { task: Task; number: number }>();

  const mentionedIn = (text: string) =>
    [...text.matchAll(CASE_NUMBER)].flatMap(([, n]) => tasks[Number(n) - 1] ?? []);
  return {
    mentionedIn,
    ofScenario(prompt) {
      const known = found.get(prompt);
      if (known) return known;
      const text = squeeze(prompt);
      const scenario = scenarios.find(({ parts }) => parts.every((part) => text.includes(part)));
      if (!scenario) throw new Error(`No task in ${folder} has this scenario.`);
      found.set(prompt, scenario);
      return scenario;
    },
    ofConversation(messages) {
      const [task] = mentionedIn(messages.find(({ role }) => role === "user")?.content ?? "");
      if (!task) throw new Error("The customer gave no case number.");
      return task;
    },
  };
}

/**
 * Copies one domain from one `data/` folder to another, and returns the domain's folder there. Telecom's 114
 * tasks share 15 scenarios, so each gets its case number added; its `full` pool is left out.
 */
export function copyForScripts(from: string, to: string, domain: Domain): string {
  const folder = join(to, "tau2", "domains", domain);
  if (existsSync(folder)) return folder;
  const names = [
    ...Object.keys(DOMAIN_FILES[domain]).flatMap((file) => {
      const [name, extension] = [join("tau2", "domains", domain, file), FOLDER_EXTENSIONS[file]];
      return extension ? filesIn(join(from, name), extension).map((inner) => join(name, inner)) : name;
    }),
    ...Object.keys(GUIDELINE_FILES).map((file) => join("tau2", "user_simulator", file)),
  ];
  // Read and written, so that the copy of a read-only file is not read-only.
  for (const name of names) {
    mkdirSync(dirname(join(to, name)), { recursive: true });
    writeFileSync(join(to, name), readFileSync(join(from, name)));
  }
  if (domain === "telecom") numberScenarios(folder);
  return folder;
}

function numberScenarios(folder: string): void {
  const pools = readPools(folder);
  pools.delete("full");
  const kept = new Set([...pools.values()].flat());
  const file = join(folder, "tasks.json");
  const all: { id: string; user_scenario: { instructions: { known_info: string } } }[] = JSON.parse(
    readFileSync(file, "utf8"),
  );
  const tasks = all.filter(({ id }) => kept.has(id));
  for (const [index, task] of tasks.entries()) {
    task.user_scenario.instructions.known_info += ` Your case number is ${index + 1}.`;
  }
  writeFileSync(file, JSON.stringify(tasks, null, 1));
  writeFileSync(join(folder, "split_tasks.json"), JSON.stringify(Object.fromEntries(pools), null, 1));
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
