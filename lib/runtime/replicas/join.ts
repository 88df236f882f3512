import { and, eq, inArray, isNull } from "drizzle-orm";
import type { OpenDatabase } from "@/db/database";
import { openPostgres } from "@/db/postgres";
import { agents, sharedSecrets } from "@/db/schema";
import type { Home } from "@/lib/config/home";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { writePrivateFile } from "@/lib/util/files";
import { newSecret } from "@/lib/util/ids";
import { LockedReplicas, type LockOptions } from "./locks";
import type { Replicas } from "./replicas";

/** Names the database without its password. */
export function unusableDatabase(url: string, error: unknown): CurfewError {
  const { host = "", pathname = "" } = URL.canParse(url) ? new URL(url) : {};
  return new CurfewError(
    "UNAVAILABLE",
    `PostgreSQL at ${host}${pathname} cannot be used: ${messageOf((error as Error).cause ?? error).replace(/\.$/, "")}.`,
    "Check CURFEW_DATABASE_URL, and that the database exists and is version 14 or later.",
  );
}

/** Opens the shared database, and takes whichever backends are free. */
export async function joinReplicas(
  home: Home,
  packageRoot: string,
  terms: LockOptions,
): Promise<{ database: OpenDatabase; replicas: Replicas }> {
  const { databaseUrl, id, machine, backends } = terms;
  try {
    const database = await openPostgres(databaseUrl, packageRoot, id);
    const local = [...backends].filter(([, driver]) => driver.isOnThisMachine).map(([name]) => name);
    const [secret] = await database.write(async (tx) => {
      // Agents restored from an embedded database have no machine, so they get the first one to start.
      await tx
        .update(agents)
        .set({ machine })
        .where(and(isNull(agents.machine), inArray(agents.backend, local)));
      await tx.insert(sharedSecrets).values({ name: "session", value: newSecret() }).onConflictDoNothing();
      return tx.select().from(sharedSecrets).where(eq(sharedSecrets.name, "session"));
    });
    if (secret) writePrivateFile(home.secret, secret.value);
    const remote = [...backends.keys()].filter((name) => !local.includes(name));
    const health = await Promise.all(remote.map((name) => backends.health(name)));
    const shared = remote.filter((_, index) => health[index]?.status !== "missing");
    return { database, replicas: await new LockedReplicas(terms, shared).start() };
  } catch (error) {
    throw unusableDatabase(databaseUrl, error);
  }
}
