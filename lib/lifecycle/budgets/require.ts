import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import { isSpared } from "@/lib/model/spared";
import type { Runtime } from "@/lib/runtime/runtime";
import { getAgent } from "@/lib/store/agents";
import { CurfewError } from "@/lib/util/errors";
import { type Account, isSpent, loadAccounts } from "./ledger";
import { describeUse, howToRaise } from "./wording";

function refuseIfSpent(accounts: Account[], problem: string): void {
  const spent = accounts.find(isSpent);
  if (spent)
    throw new CurfewError("FAILED_PRECONDITION", `${problem}. ${describeUse(spent)}.`, howToRaise(spent));
}

/** Before an agent runs again. */
export async function requireWithinBudget(db: Reader, runtime: Runtime, agent: AgentRow): Promise<void> {
  refuseIfSpent((await loadAccounts(db, runtime, [agent])).over(agent), `${agent.name} is over budget`);
}

/** Before a new agent starts under a parent, or in a workspace, that has nothing left. */
export async function requireBudgetToSpawn(
  db: Reader,
  runtime: Runtime,
  agent: Pick<AgentRow, "name" | "parentId" | "workspace" | "protected" | "kind">,
): Promise<void> {
  if (isSpared(agent)) return;
  const { workspace, parentId } = agent;
  const parents = parentId ? [await getAgent(db, parentId)] : [];
  const accounts = await loadAccounts(db, runtime, parents, { workspace });
  refuseIfSpent(
    [...parents.flatMap((parent) => accounts.ofLineage(parent)), ...accounts.dayOf(workspace)],
    `${agent.name} would start over budget`,
  );
}
