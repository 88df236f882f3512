import type { InputOf } from "@/lib/api/calls";
import { type Answered, useRead } from "./queries";

/** Spend changes with every response, so it is read on a timer and not at each change. */
export function useSpend(query: InputOf<"GET /spend">, refetchInterval = 5000): Answered<"GET /spend"> {
  return useRead("GET /spend", { topics: [], refetchInterval, keepPrevious: true }, query);
}
