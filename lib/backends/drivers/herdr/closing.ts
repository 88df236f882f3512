import { inspector } from "@/lib/backends/processes/inspector";
import { sendSignal } from "@/lib/backends/processes/signal";
import { pollUntil } from "@/lib/util/wait";
import { ask, type HerdrPane } from "./client";
import { findPane, type HerdrHandle, pidOf, unlessClosed } from "./panes";

/** Herdr looks at a pane's processes a few times a second. */
const NOTICE_MS = 3000;

/**
 * Closes a pane that Curfew opened. Closing the last pane of a repository's main workspace closes all its worktrees'
 * workspaces too, or opens a dialog that does so on Enter. Any pane there may be the last by the time the call
 * arrives, so its process gets SIGHUP instead: Herdr then removes that one pane.
 */
export async function closeOwnPane(handle: HerdrHandle, pane: HerdrPane): Promise<void> {
  const { workspaces } = await ask(handle.socket, "workspace.list");
  const worktree = workspaces.find(({ workspace_id }) => workspace_id === pane.workspace_id)?.worktree;
  if (!worktree || worktree.is_linked_worktree) {
    await ask(handle.socket, "pane.close", { pane_id: pane.pane_id }).catch(unlessClosed);
    return;
  }
  const holder = inspector().read(await pidOf(handle.socket, pane));
  if (holder) sendSignal(holder, "SIGHUP");
}

/** An adopted pane stays. Herdr forgets its agent once it sees that end; returns a warning if it has not. */
export async function awaitForgotten(handle: HerdrHandle, signal: AbortSignal): Promise<string | null> {
  const isForgotten = async (): Promise<boolean> => !(await findPane(handle))?.agent_session;
  if (await pollUntil(isForgotten, { timeoutMs: NOTICE_MS, signal })) return null;
  const pane = await findPane(handle);
  return (
    pane &&
    `Herdr still has a conversation on record for pane ${pane.pane_id}, and resumes it when it restarts. Close that pane to prevent it.`
  );
}
