import type { Actor, Approval } from "@/db/types";

/** Only a person can accept the loss of a disk: by asking for it, or by approving a request that does. */
export function isPersonsChoice(requester: Actor, approval: Pick<Approval, "kind"> | null): boolean {
  return requester.type === "person" || approval?.kind === "review" || approval?.kind === "override";
}
