/** A line of the sheet, with room for so many items. */
export interface Place<Item> {
  room: number;
  fits(item: Item): boolean;
}

/**
 * Gives each item to at most one place, filling earlier places first. An item moves on when that lets
 * another in (Kuhn's augmenting paths), so a loose line never takes the only item that a strict one fits.
 */
export function tally<Item>(
  items: readonly Item[],
  places: readonly Place<Item>[],
): { taken: Item[][]; left: Item[] } {
  const fitting = places.map((place) => items.flatMap((item, index) => (place.fits(item) ? [index] : [])));
  const holders = new Map<number, number>();
  const takeOne = (place: number, tried: Set<number>): boolean =>
    (fitting[place] ?? []).some((index) => {
      const holder = holders.get(index);
      if (holder === place || tried.has(index)) return false;
      tried.add(index);
      if (holder !== undefined && !takeOne(holder, tried)) return false;
      holders.set(index, place);
      return true;
    });
  for (const [place, { room }] of places.entries()) {
    for (let count = 0; count < room && takeOne(place, new Set()); ) count += 1;
  }
  return {
    taken: places.map((_, place) => items.filter((_, index) => holders.get(index) === place)),
    left: items.filter((_, index) => !holders.has(index)),
  };
}
