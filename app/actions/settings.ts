"use server";

import { setOwnAgentsSwitch } from "@/lib/use-cases/approvals/own-agents";
import { grantStanding, revokeStanding } from "@/lib/use-cases/approvals/standing";
import { purgeTexts } from "@/lib/use-cases/log/purge";
import { verifyLog } from "@/lib/use-cases/log/verify";
import { setPolicy } from "@/lib/use-cases/policies/settings";
import { removeWorkspace } from "@/lib/use-cases/settings/remove-workspace";
import { removeTemplate, saveTemplate } from "@/lib/use-cases/settings/templates";
import { addWebhook, removeWebhook, testWebhook } from "@/lib/use-cases/settings/webhooks";
import { saveWorkspace } from "@/lib/use-cases/settings/workspaces";
import { pruneSnapshots } from "@/lib/use-cases/snapshots/prune";
import { type Answer, asCaller } from "./as-caller";

export async function setTemplate(input: unknown): Answer<typeof saveTemplate> {
  return asCaller("setTemplate", (ctx) => saveTemplate(ctx, input));
}

export async function dropTemplate(name: string): Answer<typeof removeTemplate> {
  return asCaller("dropTemplate", (ctx) => removeTemplate(ctx, String(name)));
}

export async function setWorkspace(input: unknown): Answer<typeof saveWorkspace> {
  return asCaller("setWorkspace", (ctx) => saveWorkspace(ctx, input));
}

export async function dropWorkspace(name: string): Answer<typeof removeWorkspace> {
  return asCaller("dropWorkspace", (ctx) => removeWorkspace(ctx, String(name)));
}

export async function addStanding(input: unknown): Answer<typeof grantStanding> {
  return asCaller("addStanding", (ctx) => grantStanding(ctx, input));
}

export async function dropStanding(id: string): Answer<typeof revokeStanding> {
  return asCaller("dropStanding", (ctx) => revokeStanding(ctx, String(id)));
}

export async function switchOwnAgents(input: unknown): Answer<typeof setOwnAgentsSwitch> {
  return asCaller("switchOwnAgents", (ctx) => setOwnAgentsSwitch(ctx, input));
}

export async function addHook(input: unknown): Answer<typeof addWebhook> {
  return asCaller("addHook", (ctx) => addWebhook(ctx, input));
}

export async function testHook(id: string): Answer<typeof testWebhook> {
  return asCaller("testHook", (ctx) => testWebhook(ctx, String(id)));
}

export async function dropHook(id: string): Answer<typeof removeWebhook> {
  return asCaller("dropHook", (ctx) => removeWebhook(ctx, String(id)));
}

export async function checkIntegrity(): Answer<typeof verifyLog> {
  return asCaller("checkIntegrity", verifyLog);
}

export async function purge(input: unknown): Answer<typeof purgeTexts> {
  return asCaller("purge", (ctx) => purgeTexts(ctx, input));
}

export async function prune(input: unknown): Answer<typeof pruneSnapshots> {
  return asCaller("prune", (ctx) => pruneSnapshots(ctx, input));
}

export async function changePolicy(input: unknown): Answer<typeof setPolicy> {
  return asCaller("changePolicy", (ctx) => setPolicy(ctx, input));
}
