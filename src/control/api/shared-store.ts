import { homeDir } from "../../core/paths.js";
import { openStore } from "../../store/open.js";
import type { Store } from "../../store/tables.js";

const inUse = new Map<string, { opening: Promise<Store>; users: number }>();

/**
 * Calls that overlap share one store, and the last closes it. SQLite waits for a lock without yielding, so a
 * second connection in this process would keep the first from ever releasing it.
 */
export function borrowStore(): { opening: Promise<Store>; giveBack(): Promise<void> } {
  const place = process.env.PAWL_DATABASE_URL || homeDir();
  const shared = inUse.get(place) ?? { opening: openStore(), users: 0 };
  inUse.set(place, shared);
  shared.users++;
  return {
    opening: shared.opening,
    async giveBack() {
      if (--shared.users > 0) return;
      inUse.delete(place);
      await (await shared.opening.catch(() => null))?.destroy();
    },
  };
}

export async function withSharedStore<T>(use: (store: Store) => Promise<T>): Promise<T> {
  const { opening, giveBack } = borrowStore();
  return opening.then(use).finally(giveBack);
}
