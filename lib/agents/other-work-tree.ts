import type { AgentRow } from "@/db/schema";
import { Repository } from "@/lib/git/repository";
import type { Runtime } from "@/lib/runtime/runtime";

/** The work tree that an agent CLI has moved into, as with `claude --worktree`, if that is not its directory's. */
export async function otherWorkTree(
  runtime: Runtime,
  agent: AgentRow,
  abort: AbortSignal,
): Promise<string | null> {
  const current = runtime.vitals.of(agent).site?.directory;
  if (!current || current === agent.directory) return null;
  const rootOf = async (directory: string): Promise<string | null> =>
    (await Repository.open(directory, abort).catch(() => null))?.root ?? null;
  const root = await rootOf(current);
  return root === (await rootOf(agent.directory)) ? null : root;
}
