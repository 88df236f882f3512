import type { Context } from "@/lib/runtime/runtime";
import { CurfewError } from "@/lib/util/errors";

/** Call it before granting access that never expires: a session, a way to sign in, or a higher role. */
export function requireLastingAccess({ expiresAt }: Context, action: string): void {
  if (!expiresAt) return;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    `A token that expires cannot ${action}: that access would outlast it.`,
    "Sign in to the dashboard, or use a token that does not expire.",
  );
}
