// Receipts store these names, so none may be renamed or removed.

/** What one way of proving a stop means to someone who reads the receipt. */
interface Proof {
  description: string;
  /** The receipt's containers are the agent itself, not ones that it started. */
  isAgentInContainers?: boolean;
  /** The backend only reports that the agent has ended, so the receipt lists no processes. */
  isReportOnly?: boolean;
}

const PROOFS = {
  cgroup: { description: "Ownership was proven by a cgroup, which nothing leaves by forking." },
  portable: { description: "Ownership was proven by descent, terminal session and inherited marks." },
  container: {
    description: "The engine says that its container has stopped, and no process outlives that.",
    isAgentInContainers: true,
  },
  pod: { description: "The kubelet says that each of its containers has ended.", isAgentInContainers: true },
  service: { description: "Its backend's own word is the only evidence.", isReportOnly: true },
} satisfies Record<string, Proof>;

/** How a driver proved that a stop left nothing running. */
export type Containment = keyof typeof PROOFS;

/** Null for a receipt that records no stop. A name from a later version is shown as it is. */
export function proofOf(containment: string | null): Proof | null {
  if (!containment) return null;
  return Object.hasOwn(PROOFS, containment)
    ? PROOFS[containment as Containment]
    : { description: containment };
}
