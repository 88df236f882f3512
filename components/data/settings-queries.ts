import type { UseQueryResult } from "@tanstack/react-query";
import type { TemplateRow } from "@/db/schema";
import type { PolicyName } from "@/db/types";
import type { StandingView } from "@/lib/use-cases/approvals/standing";
import type { TokenView } from "@/lib/use-cases/people/tokens";
import type { UserView } from "@/lib/use-cases/people/users";
import type { PolicyPreview } from "@/lib/use-cases/policies/settings";
import type { WebhookView } from "@/lib/use-cases/settings/webhooks";
import type { WorkspaceView } from "@/lib/use-cases/settings/workspaces";
import { usePreview, useRead } from "./queries";

export function useUsers(): UseQueryResult<{ users: UserView[] }> {
  return useRead("/users", { topics: ["records"] });
}

export function useTokens(): UseQueryResult<{ tokens: TokenView[] }> {
  return useRead("/tokens", { topics: ["records"] });
}

export function useTemplates(): UseQueryResult<{ templates: TemplateRow[] }> {
  return useRead("/templates", { topics: ["records"] });
}

export function useWorkspaces(): UseQueryResult<{ workspaces: WorkspaceView[]; defaultTimeLimitMs: number }> {
  return useRead("/workspaces", { topics: ["records"] });
}

export function useStanding(): UseQueryResult<{ standingApprovals: StandingView[] }> {
  return useRead("/standing-approvals", { topics: ["records"] });
}

export function useWebhooks(): UseQueryResult<{ webhooks: WebhookView[] }> {
  return useRead("/webhooks", { topics: ["records"] });
}

export function usePolicyPreview(query: {
  workspace: string;
  policy: PolicyName;
  limit: string;
}): UseQueryResult<{ preview: PolicyPreview }> {
  return usePreview("/policies/preview", query);
}
