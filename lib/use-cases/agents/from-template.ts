import type { TemplateRow } from "@/db/schema";
import type { TemplateChoice } from "@/db/types";
import { authorize } from "@/lib/model/authorize";
import { can } from "@/lib/model/permissions";
import { describeMissingVariables, MISSING_VARIABLES_HINT } from "@/lib/model/template-wording";
import type { Context } from "@/lib/runtime/runtime";
import { getTemplate } from "@/lib/store/templates";
import { knownWorkspaces } from "@/lib/store/workspaces";
import { CurfewError } from "@/lib/util/errors";
import { isInside } from "@/lib/util/folders";
import { resolveDirectory, type SpawnInput } from "./spawn-input";

interface Filled {
  input: SpawnInput;
  template: TemplateRow | null;
}

function onlyAdmins(template: TemplateRow, what: string, otherWay: string): CurfewError {
  return new CurfewError(
    "PERMISSION_DENIED",
    `With the template ${template.name}, only a person who is an admin may choose ${what}.`,
    `Leave that out, or ask an admin ${otherWay}.`,
  );
}

/** The first thing in the input that would change which code runs, or where. */
export function overrideOf(template: TemplateRow, input: SpawnInput): string | undefined {
  const { cwd } = input;
  return (
    [
      Object.keys(input.env).length > 0 && "its variables",
      input.image && "an image",
      input.harness && input.harness !== template.harness && "its harness",
      input.backend && template.backend && input.backend !== template.backend && "its backend",
      cwd &&
        template.directory &&
        !isInside(resolveDirectory(cwd), resolveDirectory(template.directory)) &&
        `a directory outside ${template.directory}`,
    ].find(Boolean) || undefined
  );
}

export function missingVariables({ variables }: TemplateRow): string[] {
  return variables.filter((name) => process.env[name] === undefined);
}

/** An agent that starts without its key fails later, and less clearly. */
export function requireVariables(ctx: Context, { input, template }: Filled, backend: string): void {
  if (!template) return;
  // The caller's own environment reaches only the agents on this machine.
  const isGiven = (name: string): boolean =>
    input.env[name] !== undefined ||
    (input.callerEnv?.[name] !== undefined && ctx.runtime.backends.driver(backend).isLocal);
  const missing = missingVariables(template).filter((name) => !isGiven(name));
  if (missing.length > 0)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `The template ${template.name} cannot be started: ${describeMissingVariables(missing)}`,
      MISSING_VARIABLES_HINT,
    );
}

/** Fills in the input from its template. Only an admin may override what decides which code runs. */
export async function applyTemplate(ctx: Context, input: SpawnInput): Promise<Filled> {
  if (input.template === undefined) {
    authorize(ctx, "spawn free-form commands");
    return { input, template: null };
  }
  if (input.command?.length)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "Both a template and a command were given.",
      "Give one of them.",
    );
  const template = await getTemplate(ctx.runtime.db, input.template);
  const passesSecrets = template.variables.length > 0;
  if (ctx.actor.type === "agent" && passesSecrets && !template.openToAgents)
    throw new CurfewError(
      "PERMISSION_DENIED",
      `The template ${template.name} passes the server's variables, and is not open to agents.`,
      "Ask an admin to open it to agents, in Settings.",
    );
  const mayOverride = can(ctx, "override templates");
  const override = overrideOf(template, input);
  if (override && !mayOverride) throw onlyAdmins(template, override, "for another template");

  const passed = template.variables.flatMap((name) =>
    process.env[name] === undefined ? [] : [[name, process.env[name]]],
  );
  // PATH or LD_PRELOAD would make the template's command run anything.
  const keepsOwnEnv = mayOverride || (!passesSecrets && can(ctx, "spawn free-form commands"));
  return {
    template,
    input: {
      ...input,
      command: template.command,
      cwd: input.cwd ?? template.directory ?? input.callerCwd,
      backend: input.backend ?? template.backend ?? undefined,
      harness: input.harness ?? template.harness ?? undefined,
      callerEnv: keepsOwnEnv ? input.callerEnv : undefined,
      env: { ...Object.fromEntries(passed), ...input.env },
    },
  };
}

/** Checks the choices of where the agent runs and which rules apply. `backend` may be inherited from a parent. */
export async function requireAllowedChoices(
  ctx: Context,
  { input, template }: Filled,
  backend: string,
): Promise<void> {
  // An agent's own token is already restricted to its backend and workspace.
  if (!template || can(ctx, "override templates") || ctx.workspace) return;
  const { db, backends } = ctx.runtime;
  const choices: [TemplateChoice, boolean, string][] = [
    ["service", input.kind === "service", "to make it a service"],
    ["protected", input.protected, "to protect it"],
    [
      "backend",
      backend !== (template.backend ?? (await backends.preferred())),
      input.backend ? `the backend ${backend}` : `a parent on the backend ${backend}`,
    ],
  ];
  for (const [choice, isMade, what] of choices)
    if (isMade && !template.operatorChoices.includes(choice))
      throw onlyAdmins(template, what, "to let operators choose it, in the template");
  if (input.workspace && !(await knownWorkspaces(db)).includes(input.workspace))
    throw onlyAdmins(template, `a new workspace (${input.workspace})`, "to add the workspace in Settings");
}
