import type { AgentRow } from "@/db/schema";
import { type RescueSnapshot, takeRescueSnapshot } from "@/lib/backends/git/snapshots/rescue";
import type { LeftOutPath } from "@/lib/backends/git/snapshots/saved";
import type { Runtime } from "@/lib/runtime/runtime";
import { messageOf } from "@/lib/util/errors";
import { diskOf, otherDirectoriesOf, workDirectoryOf } from "../disk";
import { driverOf, runOf } from "../driver";

/** The snapshot of where the agent last worked. `leftOut` and `secrets` also cover `others`, by absolute path. */
export interface AgentSnapshot extends RescueSnapshot {
  /** Of the directory that it was launched in, and of work trees that it has left. */
  others: RescueSnapshot[];
}

/** A directory that fails is reported as left out. Throws if no other was saved; null if none is in a repository. */
export async function takeSnapshot(
  runtime: Runtime,
  agent: AgentRow,
  name: string,
  abort: AbortSignal,
): Promise<AgentSnapshot | null> {
  const isAtRisk = driverOf(runtime, agent).hosting?.lossOf(runOf(agent), "end")?.takesWork;
  const taken: RescueSnapshot[] = [];
  const failures: { directory: string; error: unknown }[] = [];
  for (const [index, directory] of [workDirectoryOf(agent), ...otherDirectoriesOf(agent)].entries()) {
    try {
      // Work trees inside the launch directory are skipped: its own was saved first, and the rest are other agents'.
      const snapshot = await (index === 0
        ? diskOf(runtime, agent).rescue(name, abort, { isAtRisk })
        : takeRescueSnapshot(directory, `${name}-${index}`, abort, { skipsWorkTrees: true }));
      if (snapshot) taken.push(snapshot);
    } catch (error) {
      abort.throwIfAborted();
      failures.push({ directory, error });
    }
  }
  const [first, ...others] = taken;
  if (!first && failures[0]) throw failures[0].error;
  if (!first) return null;
  const leftOut: LeftOutPath[] = [
    ...failures.map(({ directory, error }) => ({ path: `${directory}/`, reason: messageOf(error) })),
    ...first.leftOut,
    ...others.flatMap((other) =>
      other.leftOut.map(({ path, reason }) => ({ path: `${other.repository}/${path}`, reason })),
    ),
  ];
  const secrets = first.secrets.concat(
    others.flatMap((other) => other.secrets.map((path) => `${other.repository}/${path}`)),
  );
  return { ...first, leftOut, secrets, others };
}
