import { type Column, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import type { Transaction } from "./database";

// One parameter for any number of rows: building and binding a parameter for each value costs more than the write.

function recordset(table: PgTable, keys: string[], rows: object[]): { names: SQL[]; rows: SQL } {
  const columns: Record<string, Column> = getTableColumns(table);
  const named = keys.map((key) => [key, columns[key]?.name ?? key] as const);
  const records = rows.map((row) =>
    Object.fromEntries(named.map(([key, name]) => [name, (row as Record<string, unknown>)[key]])),
  );
  return {
    names: named.map(([, name]) => sql`${sql.identifier(name)}`),
    rows: sql`jsonb_populate_recordset(null::${table}, ${JSON.stringify(records)}::text::jsonb)`,
  };
}

/** The rows must all have the same keys. `ending` is a clause such as `on conflict` or `returning`. */
export function insertionOf<Table extends PgTable>(
  table: Table,
  values: Table["$inferInsert"][],
  ending: SQL = sql``,
): SQL {
  const { names, rows } = recordset(table, Object.keys(values[0] ?? {}), values);
  const list = sql.join(names, sql`, `);
  return sql`insert into ${table} (${list}) select ${list} from ${rows} ${ending}`;
}

export async function insertRows<Table extends PgTable>(
  tx: Transaction,
  table: Table,
  values: Table["$inferInsert"][],
  onConflict?: SQL,
): Promise<void> {
  await tx.execute(insertionOf(table, values, onConflict));
}

export type RowChange<Table extends PgTable> = Partial<Table["$inferSelect"]> & { id: string };

/** Statements that set the given fields of each row, by id. No two change the same row. */
export function updatesOf<Table extends PgTable>(table: Table, changes: RowChange<Table>[]): SQL[] {
  const byId = new Map<string, object>();
  for (const change of changes)
    byId.set(change.id, {
      ...byId.get(change.id),
      ...Object.fromEntries(Object.entries(change).filter(([, value]) => value !== undefined)),
    });
  const byShape = new Map<string, object[]>();
  for (const row of byId.values()) {
    const shape = Object.keys(row).sort().join();
    const alike = byShape.get(shape) ?? [];
    alike.push(row);
    byShape.set(shape, alike);
  }
  return [...byShape].map(([shape, alike]) => {
    const { names, rows } = recordset(table, shape.split(","), alike);
    const assignments = sql.join(
      names.map((name) => sql`${name} = changed.${name}`),
      sql`, `,
    );
    return sql`update ${table} set ${assignments} from ${rows} as changed where ${table}.id = changed.id`;
  });
}

export async function updateRows<Table extends PgTable>(
  tx: Transaction,
  table: Table,
  changes: RowChange<Table>[],
): Promise<void> {
  for (const update of updatesOf(table, changes)) await tx.execute(update);
}

/** A `text[]`, as one parameter. */
export function textArray(values: string[]): SQL {
  return sql`array(select jsonb_array_elements_text(${JSON.stringify(values)}::text::jsonb))`;
}

/** `column in values`, as one parameter. */
export function isAnyOf(column: Column, values: string[]): SQL {
  return sql`${column} = any(${textArray(values)})`;
}

export function isAnyNumber(column: Column, values: number[]): SQL {
  return sql`${column} = any(${`{${values}}`}::text::bigint[])`;
}
