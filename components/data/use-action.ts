import { hashKey, type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { CurfewError } from "@/lib/util/errors";
import type { Action } from "./session";

const NO_ANSWER = new CurfewError(
  "UNAVAILABLE",
  "Curfew did not answer, so it is not known whether this was recorded.",
  "Check that the server is running, then reload the page.",
);

/**
 * A server action as a mutation, whose error has a cause and a next step. A call with the input of one that is under
 * way shares its answer: a second click can come before React has disabled the button.
 */
export function useAction<Input, Data>(action: Action<Input, Data>): UseMutationResult<Data, Error, Input> {
  const client = useQueryClient();
  const [underWay] = useState(() => new Map<string, Promise<Data>>());

  async function send(input: Input): Promise<Data> {
    const result = await action(input).catch(() => ({ error: NO_ANSWER }));
    if ("error" in result) throw new CurfewError(result.error.code, result.error.message, result.error.hint);
    // The stream invalidates these too, but it may be down.
    void client.invalidateQueries();
    return result.data;
  }

  function sendOnce(input: Input): Promise<Data> {
    const key = hashKey([input]);
    const answer = underWay.get(key) ?? send(input).finally(() => underWay.delete(key));
    underWay.set(key, answer);
    return answer;
  }

  return useMutation({ mutationFn: sendOnce });
}
