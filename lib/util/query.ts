type Query = Record<string, string | number | boolean | string[] | null | undefined>;

/** Leaves out what is null, undefined or false, and repeats the key for a list. */
export function withQuery(path: string, query: Query): string {
  const search = new URLSearchParams();
  for (const [key, value] of Object.entries(query)) {
    if (value === null || value === undefined || value === false) continue;
    for (const item of [value].flat()) search.append(key, String(item));
  }
  return search.size > 0 ? `${path}?${search}` : path;
}

export interface HttpCall {
  method: string;
  path: string;
  body?: string;
}

/** How a call to an address such as "GET /agents/:id" is sent: `id` in the path, and the rest as its query or body. */
export function toHttp(address: string, input: unknown = {}): HttpCall {
  const [method = "", pattern = ""] = address.split(" ");
  const { id, ...fields } = input as Query;
  const path = `/api/v1${pattern.replace(":id", encodeURIComponent(String(id)))}`;
  return method === "GET" || method === "DELETE"
    ? { method, path: withQuery(path, fields) }
    : { method, path, body: JSON.stringify(fields) };
}

/** Follows a list's cursor to its end. `key` is the field of each page that holds its items. */
export async function everyPage<
  Key extends string,
  Page extends Record<Key, unknown[]> & { next: string | null },
>(key: Key, read: (cursor: string | null) => Promise<Page>): Promise<Page[Key][number][]> {
  const items: Page[Key][number][] = [];
  let cursor: string | null = null;
  do {
    const page: Page = await read(cursor);
    items.push(...page[key]);
    cursor = page.next;
  } while (cursor);
  return items;
}
