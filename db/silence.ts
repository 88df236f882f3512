// A network that drops packets, or a frozen server, fails no query: each waits for minutes. A time limit on queries would
// end long ones too, so a slow answer is checked over a new connection instead.
import type { Socket } from "node:net";
import type pg from "pg";

const LOOK_MS = 500;

/** Together these stay below the ten seconds within which a caller gets its error. */
const SLOW_LOOKS = 4;
export const PROBE_MS = 3000;

/** `isOutage` knows it by these words. */
const SILENT = "The database went silent.";

interface Internals {
  readyForQuery: boolean;
  processID: number;
  connection: { stream: Socket };
}

const internalsOf = (client: pg.ClientBase): Internals => client as unknown as Internals;

function trafficOf(client: pg.ClientBase): string {
  const { bytesRead, bytesWritten, writableLength } = internalsOf(client).connection.stream;
  return `${bytesRead} ${bytesWritten} ${writableLength}`;
}

/** The sessions that PostgreSQL is working for. Null where that cannot be told, as behind a pooler. */
async function activeSessions(probe: pg.Client): Promise<Set<number> | null> {
  await probe.connect();
  const { rows } = await probe.query(
    "select pid, pid = pg_backend_pid() as own from pg_stat_activity where state in ('active', 'disabled')",
  );
  const isDirect = rows.some(({ pid, own }) => own && pid === internalsOf(probe).processID);
  return isDirect ? new Set(rows.map(({ pid }) => pid)) : null;
}

/** Ends the pool's connections that wait for an answer that will never come. Returns a function that stops it. */
export function watchForSilence(pool: pg.Pool, newProbe: () => pg.Client): () => void {
  const watched = new Map<pg.PoolClient, { traffic: string; looks: number }>();
  pool.on("connect", (client) => watched.set(client, { traffic: "", looks: 0 }));
  pool.on("remove", (client) => watched.delete(client));
  const cut = (client: pg.PoolClient): void =>
    void internalsOf(client).connection.stream.destroy(new Error(SILENT));
  let isProbing = false;

  async function check(slow: pg.PoolClient[]): Promise<void> {
    const probe = newProbe().on("error", () => {});
    const before = new Map([...watched.keys()].map((client) => [client, trafficOf(client)]));
    const isStill = (client: pg.PoolClient): boolean => before.get(client) === trafficOf(client);
    // An error from PostgreSQL itself, such as too many connections, shows that it is there.
    const active = await activeSessions(probe).catch((error) => (error.severity ? null : "silent"));
    internalsOf(probe).connection.stream.destroy();
    // An answer may be on its way.
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    if (active === "silent" && slow.every(isStill)) for (const client of watched.keys()) cut(client);
    for (const client of slow) {
      if (active instanceof Set && !active.has(internalsOf(client).processID) && isStill(client)) cut(client);
      Object.assign(watched.get(client) ?? {}, { looks: 0 });
    }
  }

  const timer = setInterval(() => {
    for (const [client, seen] of watched) {
      const traffic = trafficOf(client);
      const isWaiting = !internalsOf(client).readyForQuery && traffic === seen.traffic;
      Object.assign(seen, { traffic, looks: isWaiting ? seen.looks + 1 : 0 });
    }
    const slow = [...watched].filter(([, { looks }]) => looks >= SLOW_LOOKS).map(([client]) => client);
    if (slow.length === 0 || isProbing) return;
    isProbing = true;
    void check(slow).finally(() => {
      isProbing = false;
    });
  }, LOOK_MS).unref();
  return () => clearInterval(timer);
}
