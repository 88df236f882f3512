import type { Transaction } from "@/db/database";
import type { AgentRow, OperationRow } from "@/db/schema";
import type { Gone } from "@/lib/backends/drivers/contract";
import { type Runtime, systemContext } from "@/lib/runtime/runtime";
import { endRun } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { closeSubmitted, inputJustSent } from "@/lib/store/messages";
import { describeExit, processCount } from "@/lib/util/format";
import { diskDiesWithMachine } from "./disk";

interface Death extends Pick<Gone, "exit" | "leftovers"> {
  screenHash: string | null;
  /** The operation that held the agent as it died. */
  holder: OperationRow | undefined;
  interrupted?: boolean;
}

const BRIEF_MS = 300_000;

/** A script may run a CLI hundreds of times a day. Such runs are in the log, and are no rows of History. */
export function isBriefRun(runtime: Runtime, agent: AgentRow): boolean {
  const lastedMs = (agent.endedAt ?? new Date()).getTime() - agent.createdAt.getTime();
  return agent.joinedByItself && lastedMs < BRIEF_MS && runtime.harnesses.knownClis().isOneOff(agent.command);
}

/** Records a death that Curfew did not cause. An agent that was being hibernated or paused stays on the fleet. */
export async function markExited(
  tx: Transaction,
  runtime: Runtime,
  agent: AgentRow,
  { exit, leftovers, screenHash, holder, interrupted = false }: Death,
): Promise<void> {
  const isHibernating = holder?.verb === "hibernate";
  const isKept = interrupted || isHibernating || (holder?.verb === "pause" && holder.options.stop);
  const input = await inputJustSent(tx, agent);
  const isRoutine = !holder && !input && !interrupted && leftovers === 0 && isBriefRun(runtime, agent);
  await endRun(tx, agent.id, {
    phase: "exited",
    exit,
    screenHash,
    survivors: leftovers,
    uncopied: diskDiesWithMachine(runtime, agent),
    pendingRescue: isRoutine ? null : { handle: agent.handle },
    lastHandle: agent.handle ?? agent.lastHandle,
    interrupted,
    endedAt: isKept ? null : new Date(),
    hibernatedInBatchId: isHibernating ? holder.batchId : null,
  });
  const left = leftovers > 0 ? ` It left ${processCount(leftovers)} running.` : "";
  await closeSubmitted(tx, agent);
  const cause = input ? `after a ${input.kind} from ${input.actor.name}` : "without Curfew";
  await appendEvent(tx, input ?? systemContext(runtime), {
    type: "agent.exited",
    agent,
    outcome: isRoutine ? undefined : "exited",
    summary: interrupted
      ? `Interrupted: it was found dead when Curfew started (${describeExit(exit)}).${left}`
      : `Ended ${cause} (${describeExit(exit)}).${left}`,
    data: { exit, leftovers, screenHash, ...(interrupted && { interrupted }) },
  });
}
