import type { Call, ReadAddress, StreamCall } from "@/lib/api/calls";
import { CurfewError } from "@/lib/util/errors";
import { toHttp } from "@/lib/util/query";
import { goToSignIn } from "./go-to-sign-in";

const TIMEOUT_MS = 15_000;

export const apiUrl: StreamCall<string> = (address, ...[input]) => toHttp(address, input).path;

export const read: Call<ReadAddress> = async (address, ...[input]) => {
  const unreachable = (): never => {
    throw new CurfewError(
      "UNAVAILABLE",
      "Curfew's server is not answering.",
      "Check that `curfew serve` is running.",
    );
  };
  const response = await fetch(toHttp(address, input).path, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(unreachable);
  const body = await response.json().catch(unreachable);
  if (response.ok) return body;
  const { pathname, search } = window.location;
  if (response.status === 401) goToSignIn(pathname + search);
  if (!body.error?.code) unreachable();
  throw new CurfewError(body.error.code, body.error.message, body.error.hint);
};
