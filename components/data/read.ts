import { CurfewError } from "@/lib/util/errors";
import { type Query, withQuery } from "@/lib/util/query";
import { goToSignIn } from "./go-to-sign-in";

const TIMEOUT_MS = 15_000;

export function apiUrl(path: string, query: Query = {}): string {
  return withQuery(`/api/v1${path}`, query);
}

export async function read<Answer>(path: string, query: Query = {}): Promise<Answer> {
  const unreachable = (): never => {
    throw new CurfewError(
      "UNAVAILABLE",
      "Curfew's server is not answering.",
      "Check that `curfew serve` is running.",
    );
  };
  const response = await fetch(apiUrl(path, query), { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    unreachable,
  );
  const body = await response.json().catch(unreachable);
  if (response.ok) return body;
  const { pathname, search } = window.location;
  if (response.status === 401) goToSignIn(pathname + search);
  if (!body.error?.code) unreachable();
  throw new CurfewError(body.error.code, body.error.message, body.error.hint);
}
