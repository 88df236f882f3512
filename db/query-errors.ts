import { PgPreparedQuery } from "drizzle-orm/pg-core";

interface DriverError extends Error {
  code?: string;
  /** Set where PostgreSQL itself answered. */
  severity?: string;
}

/** The classes of SQLSTATE whose messages name tables, columns and settings. The others may quote a value. */
const QUOTES_NO_VALUE = /^(08|0A|23|25|28|3D|3F|40|42|53|54|55|57|58)/;

/** The log's trigger, which is the only one that Curfew has. */
const OWN_REFUSAL = "The lifecycle log is append-only.";

function causeWithoutValues({ message, code = "", severity }: DriverError): Error {
  const isSafe = !severity || QUOTES_NO_VALUE.test(code) || message === OWN_REFUSAL;
  return Object.assign(new Error(isSafe ? message : `SQLSTATE ${code}`), { code });
}

interface Internals {
  queryWithCache(query: string, ...rest: unknown[]): Promise<unknown>;
}

const prototype = PgPreparedQuery.prototype as unknown as Internals;
const { queryWithCache } = prototype;

/**
 * Drizzle's errors quote a query's parameters, and PostgreSQL's quote whole rows, which hold screens and secrets. Any
 * error may end up on a receipt or in a log, so the values are dropped here, where every query passes. This relies on
 * Drizzle's internals, so a test provokes such errors.
 */
export function keepValuesOutOfErrors(): void {
  prototype.queryWithCache = async function (query, ...rest) {
    try {
      return await queryWithCache.call(this, query, ...rest);
    } catch (error) {
      const cause = causeWithoutValues(((error as Error).cause ?? error) as DriverError);
      throw Object.assign(new Error(`A database query failed (${cause.message}).`, { cause }), { query });
    }
  };
}
