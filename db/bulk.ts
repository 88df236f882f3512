import { type Column, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import { runBuilt, type Statement, statementBuiltOnce } from "./built-once";
import type { Transaction } from "./database";

// One parameter for any number of rows: building and binding a parameter for each value costs more than the write.

type Build = (names: SQL[], rows: SQL, keys: string[]) => SQL;

/** For rows that all have the same keys. It is built once for each set of keys. */
function statementOverRows(table: PgTable, build: Build): (rows: object[]) => Statement {
  const columns: Record<string, Column> = getTableColumns(table);
  const nameOf = (key: string): string => columns[key]?.name ?? key;
  const byKeys = new Map<string, (records: object[]) => Statement>();
  return (rows) => {
    const keys = Object.keys(rows[0] ?? {}).sort();
    const statement =
      byKeys.get(keys.join()) ??
      statementBuiltOnce((input) =>
        build(
          keys.map((key) => sql`${sql.identifier(nameOf(key))}`),
          sql`jsonb_populate_recordset(null::${table}, ${input}::text::jsonb)`,
          keys,
        ),
      );
    byKeys.set(keys.join(), statement);
    return statement(
      rows.map((row) =>
        Object.fromEntries(keys.map((key) => [nameOf(key), (row as Record<string, unknown>)[key]])),
      ),
    );
  };
}

/** The rows must all have the same keys. `ending` is a clause such as `on conflict` or `returning`. */
export function insertionInto<Table extends PgTable>(
  table: Table,
  ending: SQL = sql``,
): (rows: Table["$inferInsert"][]) => Statement {
  return statementOverRows(table, (names, rows) => {
    const list = sql.join(names, sql`, `);
    return sql`insert into ${table} (${list}) select ${list} from ${rows} ${ending}`;
  });
}

export type RowChange<Table extends PgTable> = Partial<Table["$inferSelect"]> & { id: string };

/** One change for each row, in which the later ones win. */
export function mergeChanges<Change extends { id: string }>(changes: Change[]): Change[] {
  const byId = new Map<string, Change>();
  for (const change of changes) {
    const given = Object.entries(change).filter(([, value]) => value !== undefined);
    byId.set(change.id, { ...byId.get(change.id), ...Object.fromEntries(given) } as Change);
  }
  return [...byId.values()];
}

/**
 * Statements that set the given fields of each row, by id. No two change the same row. `newValues` says how to work a
 * field out from the stored row and the row `changed`, where it is not simply replaced.
 */
export function updatesTo<Table extends PgTable>(
  table: Table,
  newValues: Partial<Record<keyof Table["$inferSelect"], SQL>> = {},
): (changes: RowChange<Table>[]) => Statement[] {
  const update = statementOverRows(table, (names, rows, keys) => {
    const assignments = names.map(
      (name, index) => sql`${name} = ${newValues[keys[index] ?? ""] ?? sql`changed.${name}`}`,
    );
    return sql`update ${table} set ${sql.join(assignments, sql`, `)} from ${rows} as changed where ${table}.id = changed.id`;
  });
  return (changes) => {
    const byKeys = new Map<string, object[]>();
    for (const row of mergeChanges(changes)) {
      const keys = Object.keys(row).sort().join();
      const alike = byKeys.get(keys) ?? [];
      alike.push(row);
      byKeys.set(keys, alike);
    }
    return [...byKeys.values()].map(update);
  };
}

/** Runs them at once, where a queued write would wait. Returns the last one's rows. */
export async function runNow<Row>(tx: Transaction, ...statements: Statement[]): Promise<Row[]> {
  let rows: Row[] = [];
  for (const statement of statements) rows = await runBuilt(tx, statement.text, [statement]);
  return rows;
}

/** A `text[]`, as one parameter. In a statement that is built once, pass the list's stand-in. */
export function textArray(values: string[] | SQL): SQL {
  const json = Array.isArray(values) ? JSON.stringify(values) : values;
  return sql`array(select jsonb_array_elements_text(${json}::text::jsonb))`;
}

/** `column in values`, as one parameter. */
export function isAnyOf(column: Column, values: string[] | SQL): SQL {
  return sql`${column} = any(${textArray(values)})`;
}

export function isAnyNumber(column: Column, values: number[]): SQL {
  return sql`${column} = any(${`{${values}}`}::text::bigint[])`;
}
