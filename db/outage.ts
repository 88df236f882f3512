const CODES =
  /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENOTFOUND|EAI_AGAIN|08...|57P0.|25P03|53100|53300)$/;
const MESSAGES =
  /Connection terminated|not queryable|The database went silent|timeout exceeded when trying to connect/;

/** The database is down, restarting or out of space, as opposed to refusing one query. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (
    CODES.test(String((error as { code?: unknown }).code)) ||
    MESSAGES.test(error.message) ||
    isOutage(error.cause)
  );
}
