import type { AgentRow, ReplicaRow } from "@/db/schema";

/** A backend, and for a local backend the machine that it is on. */
export type Place = Pick<AgentRow, "backend" | "machine">;

export type Peer = Pick<ReplicaRow, "id" | "machine" | "url" | "key" | "locks">;

/** Which server acts on what. */
export interface Replicas {
  /** Null on the embedded database, where there is one server and one machine. */
  readonly machine: string | null;
  /** The leader does the work that must happen only once for the whole fleet. */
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

export const SINGLE_SERVER: Replicas = {
  machine: null,
  isLeader: true,
  peers: [],
  handles: () => true,
  ownerOf: () => undefined,
  accepts: () => false,
  onChange: () => {},
  stop: async () => {},
};
