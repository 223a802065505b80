import type { Compilable, CompiledQuery } from "kysely";
import { executeQuery } from "./sqlite.js";
import type { Store } from "./tables.js";

/** Stands for one of a query's values while the query is built. */
class Gap {
  constructor(readonly name: string) {}
}

/**
 * For a query that every step or episode runs, since Kysely takes longer to build one than SQLite takes to run it.
 * `build` runs once for each set of names in `values`. It may place the values in the query, but not read them.
 */
export function prepared<Values extends object, Row>(
  build: (store: Store, values: Values) => Compilable<Row>,
) {
  const built = new Map<string, CompiledQuery<Row>>();
  return async (store: Store, values: Values): Promise<Row[]> => {
    const given = values as Record<string, unknown>;
    const names = Object.keys(given).filter((name) => given[name] !== undefined);
    const key = `${store.getExecutor().adapter.constructor.name} ${names}`;
    const query =
      built.get(key) ??
      build(store, Object.fromEntries(names.map((name) => [name, new Gap(name)])) as Values).compile();
    built.set(key, query);
    const parameters = query.parameters.map((each) => (each instanceof Gap ? given[each.name] : each));
    return (await executeQuery<Row>(store, { ...query, parameters })).rows;
  };
}
