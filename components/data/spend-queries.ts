import type { InputOf } from "@/lib/api/calls";
import { type Answered, useRead } from "./queries";

/** Spend changes with every response, so these are read on a timer and not at each change. */
export function useSpend(query: InputOf<"GET /spend">, refetchInterval = 5000): Answered<"GET /spend"> {
  return useRead("GET /spend", { topics: [], refetchInterval, keepPrevious: true }, query);
}

export function useConversation(
  id: string,
  last: number,
  isLive: boolean,
): Answered<"GET /agents/:id/conversation"> {
  const options = { topics: [], refetchInterval: isLive ? 2000 : 10_000, keepPrevious: true };
  return useRead("GET /agents/:id/conversation", options, { id, last });
}
