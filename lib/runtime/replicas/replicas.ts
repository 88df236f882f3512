import type { AgentRow, ReplicaRow } from "@/db/schema";

/** A backend, on one machine if it is of a kind that each machine has. */
export type Place = Pick<AgentRow, "backend" | "machine">;

export type Peer = Pick<ReplicaRow, "id" | "machine" | "url" | "key" | "locks">;

/** Which server acts on what. */
export interface Replicas {
  /** Null on the embedded database, where there is one server and one machine. */
  readonly machine: string | null;
  /** It does what must be done only once for the whole fleet. */
  readonly isLeader: boolean;
  /** The others that are alive. */
  readonly peers: Peer[];
  /** This server observes the agents there, and runs their operations. */
  handles(place: Place): boolean;
  ownerOf(place: Place): Peer | undefined;
  accepts(key: string): boolean;
  /** Calls `listener` when this server has gained or lost a backend. */
  onChange(listener: () => void): void;
  stop(): Promise<void>;
}

export const ALONE: Replicas = {
  machine: null,
  isLeader: true,
  peers: [],
  handles: () => true,
  ownerOf: () => undefined,
  accepts: () => false,
  onChange: () => {},
  stop: async () => {},
};
