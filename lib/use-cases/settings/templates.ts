import { eq } from "drizzle-orm";
import { z } from "zod";
import { type TemplateRow, templates } from "@/db/schema";
import { TEMPLATE_CHOICES } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import type { TemplateView } from "@/lib/model/shapes/settings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { getTemplate } from "@/lib/store/templates";
import { commandFromLine } from "@/lib/use-cases/agents/command-line";
import { missingVariables } from "@/lib/use-cases/agents/from-template";
import { resolveDirectory } from "@/lib/use-cases/agents/spawn-input";
import { budgetInput } from "@/lib/use-cases/budgets/input";
import { CurfewError } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { sha256 } from "@/lib/util/ids";
import { label, optionalText, parseInput, plainText, reasonText } from "@/lib/util/parse";

export const templateSchema = z.strictObject({
  name: label.refine((name) => !/^\.+$/.test(name), "must be more than dots"),
  description: optionalText(500),
  command: plainText(20_000).trim().min(1, "must not be empty"),
  directory: optionalText(4096),
  backend: optionalText(128),
  harness: optionalText(128),
  variables: z
    .array(
      z
        .string()
        .max(200)
        .regex(
          /^(?!CURFEW_)[A-Za-z_]\w*$/,
          "must be a variable's name, without a value, and not one of Curfew's",
        ),
    )
    .max(100)
    .default([]),
  openToAgents: z.boolean().default(false).describe("Agents may start it although it passes variables."),
  operatorChoices: z
    .array(z.enum(TEMPLATE_CHOICES))
    .max(10)
    .default([])
    .describe("What an operator may choose when starting it."),
  budget: budgetInput.nullable().default(null),
  reason: reasonText,
});

function viewTemplate(row: TemplateRow): TemplateView {
  return { ...row, missingVariables: missingVariables(row) };
}

export async function listTemplates(ctx: Context): Promise<{ templates: TemplateView[]; next: null }> {
  authorize(ctx, "list agents");
  const rows = await ctx.runtime.db.select().from(templates).orderBy(templates.name);
  return { templates: rows.map(viewTemplate), next: null };
}

/** Adds a template, or replaces the one of that name. */
export async function saveTemplate(ctx: Context, input: unknown): Promise<{ template: TemplateView }> {
  authorize(ctx, "change the settings");
  const { reason, ...template } = parseInput(templateSchema, input);
  // Each of these throws, so that the template's author finds a mistake before an operator does.
  await commandFromLine(template.command);
  if (template.backend) ctx.runtime.backends.driver(template.backend);
  if (template.harness) ctx.runtime.harnesses.named(template.harness);
  if (template.directory && !isDirectory(resolveDirectory(template.directory)))
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `There is no directory ${template.directory}.`,
      "Create it first, or correct the path.",
    );

  await writeFor(ctx, async (tx) => {
    await tx.insert(templates).values(template).onConflictDoUpdate({ target: templates.name, set: template });
    const { command, ...rest } = template;
    await appendEvent(tx, ctx, {
      type: "template.saved",
      reason,
      summary: `Saved the template ${template.name}.`,
      data: { ...rest, commandHash: sha256(command) },
    });
  });
  return { template: viewTemplate(template) };
}

export function removeTemplate(ctx: Context, name: string): Promise<{ template: TemplateView }> {
  authorize(ctx, "change the settings");
  return writeFor(ctx, async (tx) => {
    const template = await getTemplate(tx, name);
    await tx.delete(templates).where(eq(templates.name, name));
    await appendEvent(tx, ctx, {
      type: "template.removed",
      summary: `Removed the template ${name}.`,
      data: { name },
    });
    return { template: viewTemplate(template) };
  });
}
