import { groupBy } from "./collections";

interface Nested<Item> {
  item: Item;
  depth: number;
}

/** Each item followed by its descendants, siblings in their given order. One whose parent is absent is a root. */
export function inTreeOrder<Item, Id>(
  items: Item[],
  idOf: (item: Item) => Id,
  parentOf: (item: Item) => Id | null,
): Nested<Item>[] {
  const present = new Set<Id | null>(items.map(idOf));
  const children = groupBy(items, (item) => (present.has(parentOf(item)) ? parentOf(item) : null));
  const below = (parent: Id | null, depth: number): Nested<Item>[] =>
    (children.get(parent) ?? []).flatMap((item) => [{ item, depth }, ...below(idOf(item), depth + 1)]);
  return below(null, 0);
}
