import { CurfewError } from "@/lib/util/errors";

/** The backend did not answer, or cannot yet prove an end. A step that meets this waits, and tries again. */
export class Unreachable extends CurfewError {
  readonly isUnreachable = true;

  constructor(message: string, hint = "Run `curfew doctor` to check the backend.") {
    super("UNAVAILABLE", message, hint);
  }
}

export function isUnreachable(error: unknown): error is Unreachable {
  return error instanceof Error && "isUnreachable" in error;
}
