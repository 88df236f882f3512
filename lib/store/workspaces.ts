import { eq, inArray, isNull } from "drizzle-orm";
import type { Reader, Transaction } from "@/db/database";
import { agents, type WorkspaceRow, workspaces } from "@/db/schema";
import { unique } from "@/lib/util/collections";

/** A row for each name, whether or not it has settings. */
export async function loadWorkspaces(db: Reader, names: string[]): Promise<WorkspaceRow[]> {
  const stored = await db.select().from(workspaces).where(inArray(workspaces.name, names));
  return names.map(
    (name) => stored.find((row) => row.name === name) ?? { name, managers: [], rules: {}, policies: {} },
  );
}

export async function loadWorkspace(db: Reader, name: string): Promise<WorkspaceRow> {
  return (await loadWorkspaces(db, [name]))[0] as WorkspaceRow;
}

export async function storeWorkspace(tx: Transaction, row: WorkspaceRow): Promise<void> {
  await tx.insert(workspaces).values(row).onConflictDoUpdate({ target: workspaces.name, set: row });
}

/** The workspaces that have settings, or an agent on the fleet. */
export async function knownWorkspaces(db: Reader): Promise<string[]> {
  const configured = await db.select({ name: workspaces.name }).from(workspaces);
  const inUse = await db
    .selectDistinct({ name: agents.workspace })
    .from(agents)
    .where(isNull(agents.endedAt));
  return unique(["default", ...[...configured, ...inUse].map(({ name }) => name).sort()]);
}

/** Ended agents count too, so a name that fails this is most likely mistyped. */
export async function hasHadAgents(db: Reader, workspace: string): Promise<boolean> {
  const found = await db
    .select({ id: agents.id })
    .from(agents)
    .where(eq(agents.workspace, workspace))
    .limit(1);
  return found.length > 0;
}
