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
}

/** Records a death that Curfew did not cause. An agent that was being hibernated or paused stays on the fleet. */
export async function markExited(
  tx: Transaction,
  runtime: Runtime,
  agent: AgentRow,
  { exit, leftovers, screenHash, holder }: Death,
): Promise<void> {
  const isHibernating = holder?.verb === "hibernate";
  const isKept = isHibernating || (holder?.verb === "pause" && holder.options.stop);
  await endRun(tx, agent.id, {
    phase: "exited",
    exit,
    screenHash,
    survivors: leftovers,
    uncopied: diskDiesWithMachine(runtime, agent),
    pendingRescue: { handle: agent.handle },
    endedAt: isKept ? null : new Date(),
    hibernatedInBatchId: isHibernating ? holder.batchId : null,
  });
  const left = leftovers > 0 ? ` It left ${processCount(leftovers)} running.` : "";
  const input = await inputJustSent(tx, agent);
  await closeSubmitted(tx, agent);
  const cause = input ? `after a ${input.kind} from ${input.actor.name}` : "without Curfew";
  await appendEvent(tx, input ?? systemContext(runtime), {
    type: "agent.exited",
    agent,
    outcome: "exited",
    summary: `Ended ${cause} (${describeExit(exit)}).${left}`,
    data: { exit, leftovers, screenHash },
  });
}
