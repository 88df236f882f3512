import { type UseMutationResult, useMutation, useQueryClient } from "@tanstack/react-query";
import { CurfewError } from "@/lib/util/errors";
import type { Action } from "./session";

const NO_ANSWER = new CurfewError(
  "UNAVAILABLE",
  "Curfew did not answer, so it is not known whether this was recorded.",
  "Check that the server is running, then reload the page.",
);

/** A server action as a mutation, whose error has a cause and a next step. */
export function useAction<Input, Data>(action: Action<Input, Data>): UseMutationResult<Data, Error, Input> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: async (input: Input) => {
      const result = await action(input).catch(() => ({ error: NO_ANSWER }));
      if ("error" in result)
        throw new CurfewError(result.error.code, result.error.message, result.error.hint);
      // The stream invalidates these too, but it may be down.
      void client.invalidateQueries();
      return result.data;
    },
  });
}
