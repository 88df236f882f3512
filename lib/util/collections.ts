export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function keyBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item> {
  return new Map(items.map((item) => [keyOf(item), item]));
}

export function chunks<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

export function sumBy<Item>(items: Item[], valueIn: (item: Item) => number | null | undefined): number {
  return items.reduce((total, item) => total + (valueIn(item) ?? 0), 0);
}

export function unique<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}

export function keepOnly<Key>(map: Map<Key, unknown>, keys: Iterable<Key>): void {
  const kept = new Set(keys);
  for (const key of map.keys()) if (!kept.has(key)) map.delete(key);
}
