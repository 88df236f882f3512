import { and, eq, gt, isNull, or } from "drizzle-orm";
import type { Transaction } from "@/db/database";
import { agents, schedules, standingApprovals, workspaces } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import type { WorkspaceView } from "@/lib/model/shapes/settings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { allUsers } from "@/lib/store/users";
import { knownWorkspaces, loadWorkspace } from "@/lib/store/workspaces";
import { CurfewError } from "@/lib/util/errors";
import { plural } from "@/lib/util/format";
import { parseInput, reasonSchema } from "@/lib/util/parse";
import { viewWorkspace } from "./workspaces";

/** An agent would lose its rules, and a schedule or standing approval would pass to a later workspace of that name. */
async function requireEmpty(tx: Transaction, name: string, now: Date): Promise<void> {
  const { workspace, expiresAt } = standingApprovals;
  const counts = {
    agent: await tx.$count(agents, and(eq(agents.workspace, name), isNull(agents.endedAt))),
    schedule: await tx.$count(schedules, eq(schedules.workspace, name)),
    "standing approval": await tx.$count(
      standingApprovals,
      and(eq(workspace, name), or(isNull(expiresAt), gt(expiresAt, now))),
    ),
  };
  const left = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? plural(count, what) : []));
  if (left.length > 0)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `The workspace ${name} still has ${left.join(" and ")}.`,
      counts.agent > 0
        ? "Only an empty one can be removed. Paused and sleeping agents count too."
        : "Remove those in Settings first.",
    );
}

/** Its managers, rules and policies go with it. Its history stays. */
export function removeWorkspace(
  ctx: Context,
  name: string,
  input: unknown = {},
): Promise<{ workspace: WorkspaceView }> {
  authorize(ctx, "change the settings");
  const { reason } = parseInput(reasonSchema, input);
  if (name === "default")
    throw new CurfewError(
      "FAILED_PRECONDITION",
      "The default workspace cannot be removed: agents that name no workspace start there.",
      "Change its rules instead.",
    );
  return writeFor(ctx, async (tx) => {
    if (!(await knownWorkspaces(tx)).includes(name))
      throw new CurfewError(
        "NOT_FOUND",
        `There is no workspace "${name}".`,
        "`curfew workspaces` lists them.",
      );
    await requireEmpty(tx, name, ctx.runtime.clock.now());
    const row = await loadWorkspace(tx, name);
    await tx.delete(workspaces).where(eq(workspaces.name, name));
    await appendEvent(tx, ctx, {
      type: "workspace.removed",
      workspace: name,
      reason,
      summary: `Removed workspace ${name}, with its rules and policies.`,
      data: { managers: row.managers, rules: row.rules, policies: row.policies },
    });
    return { workspace: viewWorkspace(row, await allUsers(tx)) };
  });
}
