/** A line of the sheet, which takes up to `capacity` items. */
export interface Slot<Item> {
  capacity: number;
  fits(item: Item): boolean;
}

/**
 * Gives each item to at most one slot, filling earlier slots first. An item moves on when that lets
 * another in (Kuhn's augmenting paths), so a loose line never takes the only item that a strict one fits.
 */
export function tally<Item>(
  items: readonly Item[],
  slots: readonly Slot<Item>[],
): { taken: Item[][]; left: Item[] } {
  const fitting = slots.map((slot) => items.flatMap((item, index) => (slot.fits(item) ? [index] : [])));
  const holders = new Map<number, number>();
  const takeOne = (slot: number, tried: Set<number>): boolean =>
    (fitting[slot] ?? []).some((index) => {
      const holder = holders.get(index);
      if (holder === slot || tried.has(index)) return false;
      tried.add(index);
      if (holder !== undefined && !takeOne(holder, tried)) return false;
      holders.set(index, slot);
      return true;
    });
  for (const [slot, { capacity }] of slots.entries()) {
    for (let count = 0; count < capacity && takeOne(slot, new Set()); ) count += 1;
  }
  return {
    taken: slots.map((_, slot) => items.filter((_, index) => holders.get(index) === slot)),
    left: items.filter((_, index) => !holders.has(index)),
  };
}
