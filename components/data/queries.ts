import {
  type InfiniteData,
  keepPreviousData,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import type { Verb } from "@/db/types";
import type { AnswerOf, Arguments, InputOf, ReadAddress } from "@/lib/api/calls";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { EventPage, Overview } from "@/lib/model/shapes/log";
import type { OperationPage } from "@/lib/model/shapes/operations";
import type { RequestPage } from "@/lib/model/shapes/requests";
import type { Topic } from "@/lib/model/topics";
import { everyPage } from "@/lib/util/query";
import { read } from "./read";

/** An agent that has ended stays on the fleet this long, so that its end is seen. */
const LINGER_SECONDS = 120;

const REREAD_MS_PER_AGENT = 120;

export type Answered<At extends ReadAddress> = UseQueryResult<AnswerOf<At>>;

interface ReadOptions {
  /** The stream's topics that make it stale. */
  topics: Topic[];
  refetchInterval?: number;
  keepPrevious?: boolean;
}

export function useRead<At extends ReadAddress, Given extends InputOf<At>>(
  address: At,
  { topics, refetchInterval, keepPrevious }: ReadOptions,
  ...input: Arguments<At, Given>
): Answered<At> {
  return useQuery<AnswerOf<At>>({
    queryKey: [address, ...input],
    queryFn: () => read<At, Given>(address, ...input),
    meta: { topics },
    refetchInterval,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

export function useFleet(): UseQueryResult<AgentView[]> {
  return useQuery({
    queryKey: ["fleet"],
    queryFn: () =>
      everyPage("agents", (cursor) =>
        read("GET /agents", { limit: 1000, endedWithin: LINGER_SECONDS, cursor }),
      ),
    meta: { topics: ["records", "vitals"] },
    // A hidden tab ignores the stream, and yet its title counts what needs a person. A large fleet is read less often.
    refetchInterval: ({ state }) =>
      Math.max(
        globalThis.document?.hidden ? 10_000 : 30_000,
        (state.data?.length ?? 0) * REREAD_MS_PER_AGENT,
      ),
    refetchIntervalInBackground: true,
  });
}

export function useAgent(id: string): Answered<"GET /agents/find"> {
  return useRead("GET /agents/find", { topics: ["records", "vitals"] }, { target: `id:${id}` });
}

export function useChildren(parentId: string): Answered<"GET /agents"> {
  return useRead("GET /agents", { topics: ["records", "vitals"] }, { parentId, all: true });
}

export function useScreen(agentId: string): Answered<"GET /agents/:id/screen"> {
  return useRead("GET /agents/:id/screen", { topics: ["records"], refetchInterval: 1000 }, { id: agentId });
}

export function useProcesses(agentId: string): Answered<"GET /agents/:id/processes"> {
  return useRead(
    "GET /agents/:id/processes",
    { topics: ["records"], refetchInterval: 2000 },
    { id: agentId },
  );
}

export function useWork(agentId: string): Answered<"GET /agents/:id/work"> {
  return useRead("GET /agents/:id/work", { topics: [], refetchInterval: 5000 }, { id: agentId });
}

export function useMessages(agentId: string): Answered<"GET /messages"> {
  return useRead("GET /messages", { topics: ["records"] }, { agentId, limit: 20 });
}

export function useConversation(
  id: string,
  last: number,
  isLive: boolean,
): Answered<"GET /agents/:id/conversation"> {
  const options = { topics: [], refetchInterval: isLive ? 2000 : 10_000, keepPrevious: true };
  return useRead("GET /agents/:id/conversation", options, { id, last });
}

export function useRescue(agentId: string): Answered<"GET /agents/:id/rescue"> {
  return useRead("GET /agents/:id/rescue", { topics: ["records"] }, { id: agentId });
}

/** It runs git on the whole directory, so it is not read again at every change on the fleet. */
export function useDrift(agentId: string): Answered<"GET /agents/:id/rescue/drift"> {
  return useRead("GET /agents/:id/rescue/drift", { topics: [], refetchInterval: 15_000 }, { id: agentId });
}

export function useAdoptable(): Answered<"GET /adoptable"> {
  return useRead("GET /adoptable", { topics: ["adoptable"] });
}

export function useAdoptionSettings(): Answered<"GET /adoption-settings"> {
  return useRead("GET /adoption-settings", { topics: ["adoptable"] });
}

export function useBackends(): Answered<"GET /backends"> {
  return useRead("GET /backends", { topics: [], refetchInterval: 10_000 });
}

/** A preview from an earlier opening of a dialog must never be shown as the present one, so none is kept. */
export function usePreview<At extends ReadAddress, Given extends InputOf<At>>(
  address: At,
  ...input: Arguments<At, Given>
): Answered<At> {
  return useQuery<AnswerOf<At>>({
    queryKey: [address, ...input],
    queryFn: () => read<At, Given>(address, ...input),
    refetchInterval: 2000,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
}

export function useImpact(
  verb: Verb,
  agentIds: string[],
  { stop = false, at }: { stop?: boolean; at?: string | undefined } = {},
): Answered<"GET /impact"> {
  return usePreview("GET /impact", { verb, target: agentIds.map((id) => `id:${id}`), stop, at });
}

export function useFleetImpact(query: InputOf<"GET /fleet/impact">): Answered<"GET /fleet/impact"> {
  return usePreview("GET /fleet/impact", query);
}

export function useFleetGate(): Answered<"GET /fleet"> {
  return useRead("GET /fleet", { topics: ["records"] });
}

export function useOperations(
  query: { ids: string } | { batchId: string } | { agentId: string; limit: number },
): UseQueryResult<OperationPage> {
  const readPages = async (): Promise<OperationPage> =>
    "limit" in query
      ? read("GET /operations", query)
      : {
          operations: await everyPage("operations", (cursor) =>
            read("GET /operations", { limit: 1000, ...query, cursor }),
          ),
          next: null,
        };
  return useQuery({
    queryKey: ["GET /operations", query],
    queryFn: readPages,
    meta: { topics: ["records"] },
  });
}

export function useOperation(id: string): Answered<"GET /operations/:id"> {
  return useRead("GET /operations/:id", { topics: ["records"] }, { id });
}

export function useRequests(
  status: "pending" | "decided",
): UseInfiniteQueryResult<InfiniteData<RequestPage>> {
  return useInfiniteQuery({
    queryKey: ["GET /requests", status],
    queryFn: ({ pageParam }) =>
      read("GET /requests", { status, limit: status === "pending" ? 200 : 50, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next,
    meta: { topics: ["records"] },
    // An inbox from an earlier visit would show requests that are long decided.
    gcTime: 0,
  });
}

export function useRequest(id: string): Answered<"GET /requests/:id"> {
  return useRead("GET /requests/:id", { topics: ["records"] }, { id });
}

export function useRequestImpact(id: string): Answered<"GET /requests/:id/impact"> {
  return usePreview("GET /requests/:id/impact", { id });
}

export function useSavedText(hash: string): Answered<"GET /log/texts/:id"> {
  return useRead("GET /log/texts/:id", { topics: [] }, { id: hash });
}

export type LogFilter = Omit<InputOf<"GET /log">, "limit" | "cursor" | "withTasks">;
export type EventsResult = UseInfiniteQueryResult<InfiniteData<EventPage>>;

export function useEvents(filter: LogFilter & { limit?: number; withTasks?: boolean }): EventsResult {
  return useInfiniteQuery({
    queryKey: ["GET /log", filter],
    queryFn: ({ pageParam }) => read("GET /log", { limit: 50, ...filter, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next,
    meta: { topics: ["records"] },
    placeholderData: keepPreviousData,
  });
}

export function useOverview(filter: LogFilter): UseQueryResult<Overview> {
  const query = { ...filter, utcOffset: -new Date().getTimezoneOffset() };
  return useRead("GET /log/overview", { topics: ["records"], keepPrevious: true }, query);
}

export function useIntegrity(): Answered<"GET /log/integrity"> {
  return useRead("GET /log/integrity", { topics: ["records"] });
}
