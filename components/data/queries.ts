import {
  type InfiniteData,
  keepPreviousData,
  type UseInfiniteQueryResult,
  type UseQueryResult,
  useInfiniteQuery,
  useQuery,
} from "@tanstack/react-query";
import type { Verb } from "@/db/types";
import type { Topic } from "@/lib/model/topics";
import type { Integrity } from "@/lib/store/log/verify";
import type { BackendPage } from "@/lib/use-cases/agents/backends";
import type { Adoptable } from "@/lib/use-cases/agents/forgotten";
import type { ProcessesView, ScreenView, WorkView } from "@/lib/use-cases/agents/inspect";
import type { AgentPage } from "@/lib/use-cases/agents/list";
import type { RescueView } from "@/lib/use-cases/agents/rescue";
import type { MessagePage } from "@/lib/use-cases/agents/tell";
import type { AgentView } from "@/lib/use-cases/agents/view";
import type { RequestPage, RequestView } from "@/lib/use-cases/approvals/view";
import type { FleetView } from "@/lib/use-cases/fleet/show";
import type { EventPage } from "@/lib/use-cases/log/list";
import type { Overview } from "@/lib/use-cases/log/overview";
import type { Impact } from "@/lib/use-cases/operations/impact";
import type { OperationPage, OperationView } from "@/lib/use-cases/operations/view";
import { everyPage, type Query } from "@/lib/util/query";
import { read } from "./read";

/** An agent that has ended stays on the fleet this long, so that its end is seen. */
const LINGER_SECONDS = 120;

interface ReadOptions {
  /** The stream's topics that make it stale. */
  topics: Topic[];
  query?: Query;
  refetchInterval?: number;
  keepPrevious?: boolean;
}

export function useRead<Answer>(
  path: string,
  { topics, query, refetchInterval, keepPrevious }: ReadOptions,
): UseQueryResult<Answer> {
  return useQuery<Answer>({
    queryKey: [path, query],
    queryFn: () => read(path, query),
    meta: { topics },
    refetchInterval,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

function readAll<Item>(path: string, key: string, query: Query): Promise<Item[]> {
  return everyPage(key, (cursor) => read(path, { limit: 1000, ...query, cursor }));
}

export function useFleet(): UseQueryResult<AgentView[]> {
  return useQuery({
    queryKey: ["fleet"],
    queryFn: () => readAll<AgentView>("/agents", "agents", { endedWithin: LINGER_SECONDS }),
    meta: { topics: ["records", "vitals"] },
    refetchInterval: 30_000,
  });
}

export function useAgent(id: string): UseQueryResult<{ agent: AgentView }> {
  return useRead("/agents/find", { topics: ["records", "vitals"], query: { target: `id:${id}` } });
}

export function useChildren(parentId: string): UseQueryResult<AgentPage> {
  return useRead("/agents", { topics: ["records", "vitals"], query: { parentId, all: true } });
}

export function useScreen(agentId: string): UseQueryResult<ScreenView> {
  return useRead(`/agents/${agentId}/screen`, { topics: ["records"], refetchInterval: 1000 });
}

export function useProcesses(agentId: string): UseQueryResult<ProcessesView> {
  return useRead(`/agents/${agentId}/processes`, { topics: ["records"], refetchInterval: 2000 });
}

export function useWork(agentId: string): UseQueryResult<WorkView> {
  return useRead(`/agents/${agentId}/work`, { topics: [], refetchInterval: 5000 });
}

export function useMessages(agentId: string): UseQueryResult<MessagePage> {
  return useRead("/messages", { topics: ["records"], query: { agentId, limit: 20 } });
}

export function useRescue(agentId: string): UseQueryResult<RescueView> {
  return useRead(`/agents/${agentId}/rescue`, { topics: ["records"] });
}

export function useAdoptable(): UseQueryResult<{ sessions: Adoptable[] }> {
  return useRead("/adoptable", { topics: ["adoptable"] });
}

export function useBackends(): UseQueryResult<BackendPage> {
  return useRead("/backends", { topics: [], refetchInterval: 10_000 });
}

/** A preview from an earlier opening of a dialog must never be shown as the present one, so none is kept. */
export function usePreview<Answer>(path: string, query: Query = {}): UseQueryResult<Answer> {
  return useQuery<Answer>({
    queryKey: [path, query],
    queryFn: () => read(path, query),
    refetchInterval: 2000,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
}

export function useImpact(verb: Verb, agentIds: string[], stop = false): UseQueryResult<{ impact: Impact }> {
  return usePreview("/impact", { verb, target: agentIds.map((id) => `id:${id}`), stop });
}

export function useFleetImpact(query: Query & { verb: Verb }): UseQueryResult<{ impact: Impact }> {
  return usePreview("/fleet/impact", query);
}

export function useFleetGate(): UseQueryResult<FleetView> {
  return useRead("/fleet", { topics: ["records"] });
}

export function useOperations(
  query: { ids: string } | { batchId: string } | { agentId: string; limit: number },
): UseQueryResult<OperationPage> {
  const readPages = async (): Promise<OperationPage> =>
    "limit" in query
      ? read("/operations", query)
      : { operations: await readAll("/operations", "operations", query), next: null };
  return useQuery({ queryKey: ["/operations", query], queryFn: readPages, meta: { topics: ["records"] } });
}

export function useOperation(id: string): UseQueryResult<{ operation: OperationView }> {
  return useRead(`/operations/${encodeURIComponent(id)}`, { topics: ["records"] });
}

export function useRequests(
  status: "pending" | "decided",
): UseInfiniteQueryResult<InfiniteData<RequestPage>> {
  return useInfiniteQuery({
    queryKey: ["/requests", status],
    queryFn: ({ pageParam }) =>
      read<RequestPage>("/requests", { status, limit: status === "pending" ? 200 : 50, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next,
    meta: { topics: ["records"] },
    // An inbox from an earlier visit would show requests that are long decided.
    gcTime: 0,
  });
}

export function useRequest(id: string): UseQueryResult<{ request: RequestView }> {
  return useRead(`/requests/${encodeURIComponent(id)}`, { topics: ["records"] });
}

export function useRequestImpact(id: string): UseQueryResult<{ impact: Impact }> {
  return usePreview(`/requests/${id}/impact`);
}

export function useSavedText(hash: string): UseQueryResult<{ text: string | null }> {
  return useRead(`/log/texts/${hash}`, { topics: [] });
}

export type EventsResult = UseInfiniteQueryResult<InfiniteData<EventPage>>;

export function useEvents(filter: Query): EventsResult {
  return useInfiniteQuery({
    queryKey: ["/log", filter],
    queryFn: ({ pageParam }) => read<EventPage>("/log", { limit: 50, ...filter, cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next,
    meta: { topics: ["records"] },
    placeholderData: keepPreviousData,
  });
}

export function useOverview(filter: Query): UseQueryResult<Overview> {
  const query = { ...filter, utcOffset: -new Date().getTimezoneOffset() };
  return useRead("/log/overview", { topics: ["records"], query, keepPrevious: true });
}

export function useIntegrity(): UseQueryResult<{ integrity: Integrity | null }> {
  return useRead("/log/integrity", { topics: ["records"] });
}
