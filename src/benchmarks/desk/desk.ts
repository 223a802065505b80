import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { digest } from "../../core/digest.js";
import { InputError } from "../../core/errors.js";
import { canonical } from "../../core/json.js";
import { readText, shownPath } from "../../experiment/read-text.js";
import type { YamlFile } from "../../experiment/read-yaml.js";
import { deskProblems, taskProblems } from "./desk-problems.js";
import { deskSchema, type Settings, serversOf } from "./desk-schema.js";
import { readDeskFile } from "./read-file.js";
import { type Task, taskSchema } from "./task-schema.js";

export interface Desk {
  folder: string;
  name: string;
  settings: Settings;
  policy: string;
  /** Each with the desk's facts and guards added to its own. */
  tasks: Task[];
  /** Of each file's meaning, so that line endings, encodings, comments and keys do not change them. */
  digests: Record<string, string>;
  where: YamlFile["where"];
}

async function taskFiles(folder: string): Promise<string[]> {
  const names = await readdir(join(folder, "tasks")).catch(() => []);
  return names.filter((name) => /^[^.].*\.ya?ml$/i.test(name)).sort();
}

function withoutKeys(settings: Settings): unknown {
  const blank = ({ env, headers = {}, ...rest }: { env: object; headers?: object }): unknown => ({
    ...rest,
    keys: Object.keys({ ...env, ...headers }).sort(),
  });
  const servers = Object.entries(serversOf(settings)).map(([name, server]) => [name, blank(server)]);
  const { server: _, other_servers: __, commands, ...rest } = settings;
  return { ...rest, servers: Object.fromEntries(servers), commands: blank(commands) };
}

/** Reads and checks a desk's files. Throws one `InputError` with every problem. */
export async function loadDesk(folder: string): Promise<Desk> {
  if (!(await stat(folder).catch(() => null))?.isDirectory()) {
    throw new InputError(
      `${shownPath(folder)}  benchmark.desk is not a folder.\nName the folder that holds desk.yaml, or start one with pawl init --desk.`,
    );
  }
  const problems: string[] = [];
  const noted = (error: unknown): null => {
    if (!(error instanceof InputError)) throw error;
    problems.push(...error.problems);
    return null;
  };
  const main = await readDeskFile(join(folder, "desk.yaml"), deskSchema).catch(noted);
  const policy = (await readText(join(folder, "policy.md")).catch(noted))?.trim();
  if (policy === "")
    problems.push(`${shownPath(join(folder, "policy.md"))}  This is empty.\nWrite the policy.`);
  const digests: Record<string, string> = { "policy.md": digest(policy ?? "") };
  if (main) {
    problems.push(...deskProblems(main.data, main.where));
    digests["desk.yaml"] = digest(canonical(withoutKeys(main.data)));
    for (const name of main.data.code) {
      digests[name] = digest((await readText(join(folder, name)).catch(noted)) ?? "");
    }
  }

  const tasks: Task[] = [];
  const names = await taskFiles(folder);
  if (names.length === 0) {
    problems.push(`${shownPath(join(folder, "tasks"))}  There are no tasks.\nAdd one .yaml file for each.`);
  }
  for (const name of names) {
    const file = await readDeskFile(join(folder, "tasks", name), taskSchema).catch(noted);
    if (!file || !main) continue;
    // macOS spells an accented file name differently from other systems.
    const id = name.replace(/\.ya?ml$/i, "").normalize("NFC");
    if (tasks.some((task) => task.id === id)) {
      problems.push(`${file.where([])}  Another file is also task ${id}.\nRename one of the two.`);
    }
    problems.push(...taskProblems(file.data, file.where, main.data, main.where));
    const facts = { ...main.data.facts, ...file.data.facts };
    tasks.push({ ...file.data, id, facts, guards: [...main.data.guards, ...file.data.guards] });
    digests[`tasks/${id}.yaml`] = digest(canonical(file.data));
  }
  if (!main || !policy || problems.length > 0) throw new InputError([...new Set(problems)]);
  const name = main.data.name ?? basename(folder);
  return { folder, name, settings: main.data, policy, tasks, digests, where: main.where };
}

async function fileTimes({ folder, settings }: Desk): Promise<string> {
  const tasks = (await taskFiles(folder)).map((name) => join("tasks", name));
  const times = ["desk.yaml", "policy.md", ...settings.code, ...tasks].map(async (name) => {
    const file = await stat(join(folder, name)).catch(() => null);
    return [name, file?.size, file?.mtimeMs, file?.ctimeMs];
  });
  return JSON.stringify(await Promise.all(times));
}

/** Gives a function that names the files which no longer say what they said at load. */
export function watchDesk(desk: Desk): () => Promise<string[]> {
  let last: { times: string; changed: Promise<string[]> } | undefined;
  const compare = async (): Promise<string[]> => {
    const now = await loadDesk(desk.folder).catch(() => null);
    if (!now) return ["it no longer loads"];
    const names = Object.keys({ ...desk.digests, ...now.digests });
    return names.filter((name) => desk.digests[name] !== now.digests[name]);
  };
  return async () => {
    const times = await fileTimes(desk);
    if (last?.times !== times) last = { times, changed: compare() };
    return last.changed;
  };
}
