import { isOutage } from "@/db/outage";
import { OFFLINE_HINT } from "@/lib/model/wording";
import type { Runtime } from "@/lib/runtime/runtime";
import { type ErrorBody, HTTP_STATUS, isCurfewError, toErrorBody } from "@/lib/util/errors";

/** Converts an error for the caller, and logs it if it was unexpected. */
export function reportError(runtime: Runtime, err: unknown): ErrorBody {
  if (isOutage(err))
    return {
      code: "UNAVAILABLE",
      message: "The database cannot be reached.",
      hint: `Try again: Curfew carries on by itself once it is back. ${OFFLINE_HINT}`,
    };
  if (!isCurfewError(err)) runtime.logger.error({ err }, "a request failed");
  return toErrorBody(err);
}

export function errorResponse(runtime: Runtime, err: unknown): Response {
  const error = reportError(runtime, err);
  return Response.json({ error }, { status: HTTP_STATUS[error.code] });
}
