import path from "node:path";
import { authorize } from "@/lib/auth/authorize";
import { can } from "@/lib/auth/permissions";
import { CurfewError } from "@/lib/errors";
import type { Context } from "@/lib/runtime/runtime";
import { getTemplate } from "@/lib/settings/templates";
import { resolveDirectory, type SpawnInput } from "./spawn-input";

function isWithin(folder: string, directory: string): boolean {
  return path.relative(folder, directory).split(path.sep)[0] !== "..";
}

/** Fills the input in from its template. What decides which code runs is not an operator's to change. */
export async function applyTemplate(ctx: Context, input: SpawnInput): Promise<SpawnInput> {
  if (input.template === undefined) {
    authorize(ctx, "spawn free-form commands");
    return input;
  }
  if (input.command?.length)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "Both a template and a command were given.",
      "Give one of them.",
    );
  const template = await getTemplate(ctx.runtime.db, input.template);
  const cwd = input.cwd ?? template.directory ?? input.callerCwd;
  const isFree = can(ctx, "spawn free-form commands");
  const overreach = [
    Object.keys(input.env).length > 0 && "its variables",
    input.image && "an image",
    input.harness && input.harness !== template.harness && "its harness",
    input.backend && template.backend && input.backend !== template.backend && "its backend",
    cwd &&
      template.directory &&
      !isWithin(resolveDirectory(template.directory), resolveDirectory(cwd)) &&
      `a directory outside ${template.directory}`,
  ].find(Boolean);
  if (overreach && !isFree)
    throw new CurfewError(
      "PERMISSION_DENIED",
      `With the template ${template.name}, only an admin may choose ${overreach}.`,
      "Leave that out, or ask an admin for another template.",
    );

  const passed = template.variables.flatMap((name) =>
    process.env[name] === undefined ? [] : [[name, process.env[name]]],
  );
  return {
    ...input,
    command: template.command,
    cwd,
    backend: input.backend ?? template.backend ?? undefined,
    harness: input.harness ?? template.harness ?? undefined,
    // PATH or LD_PRELOAD would make the template's command run anything.
    callerEnv: isFree ? input.callerEnv : undefined,
    env: { ...Object.fromEntries(passed), ...input.env },
  };
}
