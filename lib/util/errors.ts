export const HTTP_STATUS = {
  NOT_FOUND: 404,
  UNAUTHENTICATED: 401,
  PERMISSION_DENIED: 403,
  INVALID_ARGUMENT: 400,
  FAILED_PRECONDITION: 412,
  CONFLICT: 409,
  RESOURCE_EXHAUSTED: 429,
  UNAVAILABLE: 503,
  INTERNAL: 500,
} as const;

export type ErrorCode = keyof typeof HTTP_STATUS;

/** The cause in `message`, the next step in `hint`. */
export interface ErrorBody {
  code: ErrorCode;
  message: string;
  hint: string;
}

export class CurfewError extends Error implements ErrorBody {
  override readonly name = "CurfewError";
  /** Set once a refusal has its event in the lifecycle log. */
  isLogged = false;
  /** Extra data for that event. */
  logData: object = {};

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

/** Next.js evaluates this module more than once, so `instanceof CurfewError` cannot be trusted. */
export function isCurfewError(error: unknown): error is CurfewError {
  return error instanceof Error && error.name === "CurfewError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function errnoOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

/** The text of an unexpected error may hold paths and other internals, so callers get a fixed one. */
export function toErrorBody(error: unknown): ErrorBody {
  if (isCurfewError(error)) return { code: error.code, message: error.message, hint: error.hint };
  return {
    code: "INTERNAL",
    message: "Curfew hit an unexpected error.",
    hint: "The server's output has the details.",
  };
}

/** Cause and next step as one text, for a step's detail. */
export function explain(error: unknown): string {
  return isCurfewError(error) ? `${error.message} ${error.hint}` : messageOf(error);
}
