import type { InputOf } from "@/lib/api/calls";
import { type Answered, usePreview, useRead } from "./queries";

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

export function useWebhooks(): Answered<"GET /webhooks"> {
  return useRead("GET /webhooks", { topics: ["records"] });
}

export function usePolicyPreview(query: InputOf<"GET /policies/preview">): Answered<"GET /policies/preview"> {
  return usePreview("GET /policies/preview", query);
}
