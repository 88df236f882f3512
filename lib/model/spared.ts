import type { Kind } from "@/db/types";
import type { SparedAgent } from "./shapes/impact";

interface Sparable {
  protected: boolean;
  kind: Kind;
}

/** Services and protected agents are there for everyone, so no policy, budget or verb from above reaches them. */
export function whySpared(agent: Sparable): string | null {
  if (agent.protected) return "it is protected";
  return agent.kind === "service" ? "it is a service" : null;
}

export function isSpared(agent: Sparable): boolean {
  return whySpared(agent) !== null;
}

/** For one that is not below a named agent, and so is its own root. */
export function asSpared({ id, name }: { id: string; name: string }, reason: string): SparedAgent {
  return { id, name, rootId: id, reason };
}
