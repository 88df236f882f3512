import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import pg from "pg";
import type { OpenDatabase, Transaction } from "./database";
import { migrate } from "./migrate";
import { keepValuesOutOfErrors } from "./query-errors";
import { withWriteQueue } from "./queued-writes";
import { PROBE_MS, watchForSilence } from "./silence";
import { mayTryOtherWay, planSsl, type Ssl, type SslPlan } from "./ssl";

/** Each write sends a NOTIFY on this channel as it commits. */
export const CHANGES_CHANNEL = "curfew_changes";

const CONNECT_MS = 5000;

/** A replica that freezes inside a write must not hold up the others for longer. */
const STALLED_WRITE_MS = 8000;

function connectionOptions({ connectionString }: SslPlan, ssl: Ssl | undefined): pg.ClientConfig {
  return {
    connectionString,
    ssl,
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    application_name: "curfew",
  };
}

/** Opens a connection outside the pool. `prepare` gets each client before it connects. */
export async function connectClient(url: string, prepare: (client: pg.Client) => void): Promise<pg.Client> {
  const plan = planSsl(url);
  const [first, second] = plan.attempts;
  const open = async (ssl: Ssl | undefined): Promise<pg.Client> => {
    const client = new pg.Client(connectionOptions(plan, ssl));
    prepare(client);
    await client.connect();
    return client;
  };
  return open(first).catch((error) =>
    second !== undefined && mayTryOtherWay(error) ? open(second) : Promise.reject(error),
  );
}

type OnConnect = (error: Error | undefined, client: pg.PoolClient | undefined, release: () => void) => void;

/** Where sslmode allows both TLS and plain connections, it keeps using the kind that last worked. */
class Pool extends pg.Pool {
  constructor(private readonly plan: SslPlan) {
    super({ ...connectionOptions(plan, plan.attempts[0]), max: 10 });
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: OnConnect): void;
  override connect(callback?: OnConnect): Promise<pg.PoolClient> | undefined {
    const tried = this.options.ssl;
    const connecting = super.connect().catch((error) => {
      const other = this.plan.attempts.find((ssl) => ssl !== tried);
      if (other === undefined || !mayTryOtherWay(error)) throw error;
      this.options.ssl = other;
      return super.connect();
    });
    if (!callback) return connecting;
    connecting.then(
      (client) => callback(undefined, client, client.release),
      (error) => callback(error, undefined, () => {}),
    );
  }
}

/**
 * Writes go one at a time, as they do on the embedded database. That keeps the hash chain one chain, and lets a
 * use case rely on what it has read.
 */
async function takeWriteLock(tx: Transaction, writer = ""): Promise<void> {
  await tx.execute(sql`select
    set_config('idle_in_transaction_session_timeout', ${String(STALLED_WRITE_MS)}, true),
    pg_advisory_xact_lock(hashtextextended('curfew write', 0)),
    pg_notify(${CHANGES_CHANNEL}, ${writer})`);
}

export function connectPostgres(url: string, writer = ""): OpenDatabase {
  keepValuesOutOfErrors();
  const pool = new Pool(planSsl(url));
  // A connection that breaks fails its own query, and the pool makes another.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const stopWatching = watchForSilence(
    pool,
    () => new pg.Client({ ...pool.options, connectionTimeoutMillis: PROBE_MS, query_timeout: PROBE_MS }),
  );
  const db = drizzle({ client: pool });
  return {
    db,
    reserve: null,
    async write(work) {
      // Drizzle would not give the connection back if `begin` itself failed.
      const client = await pool.connect();
      try {
        return await drizzle({ client }).transaction((tx) =>
          takeWriteLock(tx, writer).then(() => withWriteQueue(tx, work)),
        );
      } finally {
        client.release();
      }
    },
    maintain: async () => {},
    close: () => pool.end().finally(stopWatching),
  };
}

export async function openPostgres(url: string, packageRoot: string, writer?: string): Promise<OpenDatabase> {
  const database = connectPostgres(url, writer);
  try {
    await database.write((tx) => migrate(tx, packageRoot));
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
