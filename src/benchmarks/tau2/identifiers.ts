import type { Task } from "./tasks.js";

const NAMING_KEY = /(_ids?|email|phone_number|flight_number|address1|^name)$/;
/** E-mail addresses, ids such as `mia_li_3668` and `#W2378156`, phone numbers and booking codes. */
const IN_PROSE =
  /[\w.]+@[\w.]+\w|\b[a-z]+(?:_[a-z]+)*_\d{3,}\b|#?\bW\d{7}\b|\b\d{3}-\d{3}-\d{4}\b|\b(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{6}\b/g;
const USER_ID = /^([a-z]+)_([a-z]+)_\d{4}$/;

/** The ids and names in these tasks' scenarios and actions, but for those that `common` text has too. */
export function identifiersIn(tasks: readonly Task[], common: string): string[] {
  const found = new Set<string>();
  const collect = (value: unknown, key: string): void => {
    if (key === "arguments" && typeof value === "string") {
      // Banking passes a discoverable tool's arguments as JSON text.
      for (const [, inner = "", text] of value.matchAll(/"(\w+)": *"([^"]*)"/g)) collect(text, inner);
    } else if (typeof value === "string") {
      if (NAMING_KEY.test(key)) found.add(value);
      for (const [match] of value.matchAll(IN_PROSE)) found.add(match);
    } else if (Array.isArray(value)) {
      for (const item of value) collect(item, key);
    } else if (value && typeof value === "object") {
      if ("first_name" in value && "last_name" in value) found.add(`${value.first_name} ${value.last_name}`);
      for (const [inner, item] of Object.entries(value)) collect(item, inner);
    }
  };
  for (const task of tasks) {
    const actions = [task.initial_state?.initialization_actions, task.evaluation_criteria?.actions];
    collect([task.user_scenario, ...actions.flatMap((list) => list?.map((action) => action.arguments))], "");
  }
  for (const identifier of [...found]) {
    const names = USER_ID.exec(identifier)?.slice(1);
    if (names) found.add(names.map((name) => name.replace(/^./, (first) => first.toUpperCase())).join(" "));
  }
  return [...found].filter((identifier) => identifier.length >= 5 && !common.includes(identifier)).sort();
}
