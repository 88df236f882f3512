export type Query = Record<string, string | number | boolean | string[] | null | undefined>;

/** Leaves out what is null, undefined or false, and repeats the key for a list. */
export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value === null || value === undefined || value === false) continue;
    for (const item of [value].flat()) search.append(key, String(item));
  }
  return search.size > 0 ? `${path}?${search}` : path;
}

/** Follows a list's cursor to its end. `key` is the field of each page that holds its items. */
export async function everyPage<Item>(
  key: string,
  read: (cursor: string | null) => Promise<Record<string, Item[]> & { next: string | null }>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page = await read(cursor);
    items.push(...(page[key] ?? []));
    cursor = page.next;
  } while (cursor);
  return items;
}
