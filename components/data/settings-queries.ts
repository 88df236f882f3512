import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { InputOf } from "@/lib/api/calls";
import { everySnapshot } from "@/lib/model/prune";
import type { SnapshotPage } from "@/lib/model/shapes/snapshots";
import { type Answered, usePreview, useRead } from "./queries";
import { read } from "./read";

export function useUsers(): Answered<"GET /users"> {
  return useRead("GET /users", { topics: ["records"] });
}

export function useTokens(): Answered<"GET /tokens"> {
  return useRead("GET /tokens", { topics: ["records"] });
}

export function useTemplates(): Answered<"GET /templates"> {
  return useRead("GET /templates", { topics: ["records"] });
}

export function useWorkspaces(): Answered<"GET /workspaces"> {
  return useRead("GET /workspaces", { topics: ["records"] });
}

export function useStanding(): Answered<"GET /standing-approvals"> {
  return useRead("GET /standing-approvals", { topics: ["records"] });
}

export function useSchedules(): Answered<"GET /schedules"> {
  return useRead("GET /schedules", { topics: ["records"] });
}

export function useWebhooks(): Answered<"GET /webhooks"> {
  return useRead("GET /webhooks", { topics: ["records"] });
}

/** It runs git in every repository, so it is not read again at every change on the fleet. */
export function useSnapshots(olderThan: string): UseQueryResult<SnapshotPage> {
  return useQuery({
    queryKey: ["GET /snapshots", olderThan],
    queryFn: () => everySnapshot((cursor) => read("GET /snapshots", { olderThan, cursor })),
    gcTime: 0,
  });
}

export function usePolicyPreview(query: InputOf<"GET /policies/preview">): Answered<"GET /policies/preview"> {
  return usePreview("GET /policies/preview", query);
}
