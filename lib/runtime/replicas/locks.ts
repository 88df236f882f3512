import { desc, gt, lt, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import type pg from "pg";
import type { Logger } from "pino";
import { CHANGES_CHANNEL, connectClient } from "@/db/postgres";
import { replicas } from "@/db/schema";
import type { Backends } from "@/lib/backends/drivers/backends";
import { newSecret, sha256 } from "@/lib/util/ids";
import { type Repeater, repeat } from "@/lib/util/repeat";
import { withDeadline } from "@/lib/util/wait";
import type { Peer, Place, Replicas } from "./replicas";

const BEAT_MS = 1000;

/** Give up after 4 s without an answer; PostgreSQL frees the locks after 7 s. */
const GIVE_UP_MS = 4000;
const SESSION_TIMEOUT_MS = 7000;

const LEADER = "leader";

export interface LockOptions {
  id: string;
  databaseUrl: string;
  machine: string;
  /** Where the others reach this replica, given the address from which it reaches the database. */
  urlFor(localAddress: string): string;
  backends: Backends;
  logger: Logger;
  /** Another replica has written, or may have. */
  onWrite(): void;
}

/** A machine's backends share one lock, because they share one view of its processes. */
function lockOf({ backend, machine }: Place): string {
  return machine ? `machine ${machine}` : `backend ${backend}`;
}

/** Owns backends by session advisory locks. PostgreSQL frees them when the session ends, however that happens. */
export class LockedReplicas implements Replicas {
  readonly machine: string;
  peers: Peer[] = [];
  private readonly key = newSecret();
  private readonly wanted: string[];
  private readonly held = new Set<string>();
  private readonly listeners: (() => void)[] = [];
  private client: pg.Client | null = null;
  private lastHeartbeatAt = 0;
  private loop: Repeater | null = null;

  /** `shared` are the remote backends that this replica can reach. */
  constructor(
    private readonly terms: LockOptions,
    shared: string[],
  ) {
    this.machine = terms.machine;
    this.wanted = [
      lockOf({ backend: "", machine: this.machine }),
      ...shared.map((backend) => lockOf({ backend, machine: null })),
      LEADER,
    ];
  }

  get isLeader(): boolean {
    return this.holds(LEADER);
  }

  async start(): Promise<this> {
    await this.beat();
    this.loop = repeat(
      () => withDeadline(this.beat(), GIVE_UP_MS),
      BEAT_MS,
      (error) => this.lose(error),
    );
    return this;
  }

  /** The leader answers for a place that no replica can reach, so that its agents show as unknown and a kill blocks. */
  handles(place: Place): boolean {
    const lock = lockOf(place);
    if (this.wanted.includes(lock)) return this.holds(lock);
    return (
      this.isLeader &&
      !this.peers.some(({ locks, machine }) => locks.includes(lock) || machine === place.machine)
    );
  }

  ownerOf(place: Place): Peer | undefined {
    const lock = lockOf(place);
    const holder = (name: string): Peer | undefined => this.peers.find(({ locks }) => locks.includes(name));
    return holder(lock) ?? (this.wanted.includes(lock) ? undefined : holder(LEADER));
  }

  accepts(key: string): boolean {
    return sha256(key) === sha256(this.key);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  async stop(): Promise<void> {
    await this.loop?.stop();
    const { client } = this;
    this.client = null;
    this.held.clear();
    await client?.query("delete from replicas where id = $1", [this.terms.id]).catch(() => {});
    await client?.end().catch(() => {});
  }

  private holds(lock: string): boolean {
    return this.held.has(lock) && performance.now() - this.lastHeartbeatAt < SESSION_TIMEOUT_MS - BEAT_MS;
  }

  private async beat(): Promise<void> {
    const startedAt = performance.now();
    const client = this.client ?? (await this.connect());
    const before = this.held.size;
    for (const lock of this.wanted.filter((name) => !this.held.has(name))) {
      const { rows } = await client.query("select pg_try_advisory_lock(hashtextextended($1, 0)) as won", [
        `curfew ${lock}`,
      ]);
      if (rows[0].won && client === this.client) this.held.add(lock);
    }
    const { id, machine, urlFor } = this.terms;
    const db = drizzle({ client });
    const { localAddress = "127.0.0.1" } = client.connection.stream as { localAddress?: string };
    const own = {
      id,
      machine,
      key: this.key,
      url: urlFor(localAddress),
      locks: [...this.held],
      seenAt: sql`now()`,
    };
    await db.insert(replicas).values(own).onConflictDoUpdate({ target: replicas.id, set: own });
    const alive = await db
      .select()
      .from(replicas)
      .where(gt(replicas.seenAt, sql`now() - ${SESSION_TIMEOUT_MS} * interval '1 ms'`))
      .orderBy(desc(replicas.seenAt));
    this.peers = alive.filter((row) => row.id !== id);
    this.lastHeartbeatAt = startedAt;
    if (this.held.size === before) return;
    this.terms.logger.info({ locks: [...this.held] }, "this replica took a lock");
    for (const listener of this.listeners) listener();
  }

  private async connect(): Promise<pg.Client> {
    const { databaseUrl, id, onWrite } = this.terms;
    const client = await connectClient(databaseUrl, (opening) => {
      this.client = opening;
      opening.on("error", (error) => opening === this.client && this.lose(error));
      opening.on("notification", ({ payload }) => payload !== id && onWrite());
    });
    await client.query(`set idle_session_timeout = ${SESSION_TIMEOUT_MS}; listen ${CHANGES_CHANNEL}`);
    await drizzle({ client }).delete(replicas).where(lt(replicas.seenAt, sql`now() - interval '1 hour'`));
    onWrite();
    return client;
  }

  private lose(err: unknown): void {
    if (this.held.size > 0)
      this.terms.logger.warn({ err }, "this replica lost the database, and its backends with it");
    this.client?.connection.stream.destroy();
    this.client = null;
    this.held.clear();
    for (const listener of this.listeners) listener();
  }
}
