// Building a small statement's text and planning it cost more than running it. So those of a stop are built once: their
// constants are part of the text, and their plan does not depend on their parameters.

import { type Query, type SQL, sql } from "drizzle-orm";
import { PgDatabase, PgDialect, type PgSession } from "drizzle-orm/pg-core";
import type { Reader } from "./database";

/** Starts such a statement, and tells the embedded database that it may keep the plan. */
export const KEEP_PLAN = "/* built once */ ";

class InliningDialect extends PgDialect {
  override sqlToQuery(query: SQL): Query {
    return super.sqlToQuery(sql`${query}`.inlineParams());
  }
}

const dialect = new InliningDialect();

/** The session that runs a reader's queries. In a write it sends the queued writes first. */
const sessionOf = (db: Reader): PgSession => (db as Reader & { session: PgSession }).session;

/** What Drizzle needs to run a select and to shape its rows. This relies on its internals, so a test compares the two. */
interface Select {
  text: string;
  fields: Parameters<PgSession["prepareQuery"]>[1];
  joinsNotNullableMap?: object;
}

const recorder = {
  prepareQuery: (query: Query, fields: Select["fields"]) => ({
    text: KEEP_PLAN + query.sql,
    fields,
    setToken(): object {
      return this;
    },
  }),
};

const PARAMETERS = ["$1", "$2", "$3"].map((name) => sql.raw(name));

type Values<Parameters> = { [Index in keyof Parameters]: string | string[] };

/** Makes a select that is built at its first use. `build` gets stand-ins for up to three values. A list goes as JSON. */
export function selectBuiltOnce<Parameters extends SQL[], Row>(
  build: (db: Reader, ...parameters: Parameters) => PromiseLike<Row[]> & { prepare(name: string): unknown },
): (db: Reader, ...values: Values<Parameters>) => Promise<Row[]> {
  let select: Select | undefined;
  return (db, ...values) => {
    select ??= build(
      new PgDatabase(dialect, recorder as unknown as PgSession, undefined),
      ...(PARAMETERS as Parameters),
    ).prepare("") as Select;
    const { text, fields, joinsNotNullableMap } = select;
    const params = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
    const query = sessionOf(db).prepareQuery({ sql: text, params }, fields, undefined, true);
    return Object.assign(query, { joinsNotNullableMap }).execute() as Promise<Row[]>;
  };
}

/** Has one parameter, `$1`, so that several can be joined into one statement. */
export interface Statement {
  text: string;
  json: string;
}

/** Makes a statement that is built at its first use. `build` gets a stand-in for the input, as JSON text. */
export function statementBuiltOnce<Input>(build: (input: SQL) => SQL): (input: Input) => Statement {
  let text: string | undefined;
  return (input) => {
    text ??= dialect.sqlToQuery(build(sql.raw("$1"))).sql;
    return { text, json: JSON.stringify(input) };
  };
}

/** `text` holds the statements' texts, with their parameters numbered in order. */
export async function runBuilt<Row>(db: Reader, text: string, statements: Statement[]): Promise<Row[]> {
  const query = { sql: KEEP_PLAN + text, params: statements.map(({ json }) => json) };
  const result = await sessionOf(db).prepareQuery(query, undefined, undefined, false).execute();
  return (result as { rows: Row[] }).rows;
}
