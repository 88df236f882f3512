import { z } from "zod";
import { next } from "@/lib/model/shapes/common";
import {
  ownAgents,
  policies,
  policyPreview,
  standingApproval,
  template,
  webhook,
  workspace,
} from "@/lib/model/shapes/settings";
import {
  ownAgentsSchema,
  setOwnAgentsSwitch,
  showOwnAgentsSwitch,
} from "@/lib/use-cases/approvals/own-agents";
import {
  grantStanding,
  listStanding,
  revokeStanding,
  standingSchema,
} from "@/lib/use-cases/approvals/standing";
import {
  policyPreviewSchema,
  policySchema,
  previewPolicy,
  setPolicy,
} from "@/lib/use-cases/policies/settings";
import { removeWorkspace } from "@/lib/use-cases/settings/remove-workspace";
import {
  listTemplates,
  removeTemplate,
  saveTemplate,
  templateSchema,
} from "@/lib/use-cases/settings/templates";
import {
  addWebhook,
  listWebhooks,
  removeWebhook,
  testWebhook,
  webhookSchema,
} from "@/lib/use-cases/settings/webhooks";
import { listWorkspaces, saveWorkspace, workspaceSchema } from "@/lib/use-cases/settings/workspaces";
import { reasonSchema } from "@/lib/util/parse";
import { route } from "../route";

export const settingsRoutes = [
  route(
    "GET /policies/preview",
    {
      summary: "Show what a policy would do now",
      input: policyPreviewSchema,
      answer: z.object({ preview: policyPreview }),
    },
    (ctx, { input }) => previewPolicy(ctx, input),
  ),
  route(
    "POST /policies",
    {
      summary: "Turn a workspace's policy on or off",
      input: policySchema,
      answer: z.object({
        policies,
        warning: z.string().optional().describe("For a budget that cannot be enforced for every agent."),
      }),
    },
    (ctx, { input }) => setPolicy(ctx, input),
  ),
  route(
    "GET /templates",
    { summary: "List agent templates", answer: z.object({ templates: z.array(template), next }) },
    listTemplates,
  ),
  route(
    "POST /templates",
    { summary: "Add or replace a template", input: templateSchema, answer: z.object({ template }) },
    (ctx, { input }) => saveTemplate(ctx, input),
  ),
  route(
    "DELETE /templates/:id",
    { summary: "Remove a template, by its name", answer: z.object({ template }) },
    (ctx, { id }) => removeTemplate(ctx, id),
  ),
  route(
    "GET /workspaces",
    {
      summary: "List workspaces with their rules",
      answer: z.object({ workspaces: z.array(workspace), defaultTimeLimitMs: z.int(), next }),
    },
    listWorkspaces,
  ),
  route(
    "POST /workspaces",
    {
      summary: "Set a workspace's managers and rules",
      input: workspaceSchema,
      answer: z.object({ workspace }),
    },
    (ctx, { input }) => saveWorkspace(ctx, input),
  ),
  route(
    "DELETE /workspaces/:id",
    {
      summary: "Remove an empty workspace, by its name",
      input: reasonSchema,
      answer: z.object({ workspace }),
    },
    (ctx, { id, input }) => removeWorkspace(ctx, id, input),
  ),
  route(
    "GET /standing-approvals",
    {
      summary: "List standing approvals",
      answer: z.object({ standingApprovals: z.array(standingApproval), next }),
    },
    listStanding,
  ),
  route(
    "POST /standing-approvals",
    { summary: "Grant one", input: standingSchema, answer: z.object({ standingApproval }) },
    (ctx, { input }) => grantStanding(ctx, input),
  ),
  route(
    "DELETE /standing-approvals/:id",
    { summary: "Revoke one", answer: z.object({ standingApproval }) },
    (ctx, { id }) => revokeStanding(ctx, id),
  ),
  route(
    "GET /standing-approvals/own-agents",
    { summary: "Say whether people may stop their own agents", answer: ownAgents },
    showOwnAgentsSwitch,
  ),
  route(
    "POST /standing-approvals/own-agents",
    { summary: "Turn that on or off", input: ownAgentsSchema, answer: ownAgents },
    (ctx, { input }) => setOwnAgentsSwitch(ctx, input),
  ),
  route(
    "GET /webhooks",
    { summary: "List webhooks", answer: z.object({ webhooks: z.array(webhook), next }) },
    listWebhooks,
  ),
  route(
    "POST /webhooks",
    { summary: "Add a webhook", input: webhookSchema, answer: z.object({ webhook, secret: z.string() }) },
    (ctx, { input }) => addWebhook(ctx, input),
  ),
  route(
    "POST /webhooks/:id/test",
    { summary: "Queue a test notice", answer: z.object({ webhook }) },
    (ctx, { id }) => testWebhook(ctx, id),
  ),
  route(
    "DELETE /webhooks/:id",
    { summary: "Remove a webhook", answer: z.object({ webhook }) },
    (ctx, { id }) => removeWebhook(ctx, id),
  ),
];
