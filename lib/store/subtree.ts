import type { Reader } from "@/db/database";
import type { AgentRow } from "@/db/schema";
import type { Verb } from "@/db/types";
import { isKeptAfterExit } from "@/lib/model/phases";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import { childrenOf } from "./agents";

export interface Reach {
  /** The named agents first, then their descendants. */
  agents: AgentRow[];
  spared: SparedAgent[];
}

function follows(verb: Verb, root: AgentRow, descendant: AgentRow): boolean {
  if (descendant.endedAt) return false;
  const isAsleep = descendant.phase === "hibernated" || isKeptAfterExit(descendant);
  switch (verb) {
    case "wake":
      return (
        isAsleep &&
        descendant.hibernatedInBatchId !== null &&
        descendant.hibernatedInBatchId === root.hibernatedInBatchId
      );
    case "unpause":
      return descendant.gate !== null && descendant.gate.batchId === root.gate?.batchId;
    case "hibernate":
      return !isAsleep;
    default:
      return true;
  }
}

/** The agents that a verb covers: those named and their subtrees. For wake and unpause, only those stopped together. */
export async function reachOf(
  db: Reader,
  verb: Verb,
  named: AgentRow[],
  except: string[] = [],
): Promise<Reach> {
  const reach: Reach = { agents: [...named], spared: [] };
  if (verb === "interrupt") return reach;
  const rootOf = new Map(named.map((agent) => [agent.id, agent]));
  const bringsBack = verb === "wake" || verb === "unpause";
  for (let parentIds = [...rootOf.keys()]; parentIds.length > 0; ) {
    const children = await childrenOf(db, parentIds);
    parentIds = [];
    for (const child of children) {
      const root = rootOf.get(child.parentId ?? "");
      if (!root || rootOf.has(child.id)) continue;
      if (!bringsBack && !child.endedAt && (child.protected || child.kind === "service")) {
        const reason = child.protected ? "it is protected" : "it is a service";
        reach.spared.push({ id: child.id, name: child.name, reason, rootId: root.id });
        continue;
      }
      rootOf.set(child.id, root);
      parentIds.push(child.id);
      if (follows(verb, root, child) && !except.includes(child.id)) reach.agents.push(child);
    }
  }
  return reach;
}
