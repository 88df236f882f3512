import os from "node:os";
import type { OpenDatabase } from "@/db/database";
import type { Config } from "@/lib/config/config";
import type { Home } from "@/lib/config/home";
import { OFFLINE_HINT } from "@/lib/model/wording";
import { type Replicas, SINGLE_SERVER } from "@/lib/runtime/replicas/replicas";
import type { Runtime } from "@/lib/runtime/runtime";
import type { Clock } from "@/lib/util/clock";
import { CurfewError, errnoOf, messageOf } from "@/lib/util/errors";
import { newId } from "@/lib/util/ids";
import { asUrlHost } from "./guard";

/** Names the embedded database's folder, and what to do about it. */
export function unopenableDatabase({ database }: Home, error: unknown): CurfewError {
  const cause = messageOf(error).replace(/\.$/, "");
  // A newer version's data, a full disk or a wrong owner is no damage.
  if (/newer Curfew/.test(cause) || /^(ENOSPC|EDQUOT|EACCES|EROFS)$/.test(errnoOf(error) ?? ""))
    return new CurfewError(
      "FAILED_PRECONDITION",
      `The database in ${database} cannot be opened. ${cause}.`,
      OFFLINE_HINT,
    );
  return new CurfewError(
    "FAILED_PRECONDITION",
    `The database in ${database} does not open, and is probably damaged (${cause.replace(/\.? Build with -sASSERTIONS.*/s, "").slice(0, 200)}).`,
    `Move that folder aside. Then run \`curfew restore BACKUP\`, or start with an empty one: \`curfew adopt\` finds the agents that still run. ${OFFLINE_HINT}`,
  );
}

/** The embedded database, or PostgreSQL if one is named. Only the code of the one in use is loaded. */
export async function openStorage(
  { home, config, packageRoot, localUrl, isOnAllAddresses, onFirstStart }: RuntimeOptions,
  { backends, changes, logger }: Pick<Runtime, "backends" | "changes" | "logger">,
): Promise<{ database: OpenDatabase; replicas: Replicas }> {
  const databaseUrl = process.env.CURFEW_DATABASE_URL;
  if (!databaseUrl) {
    const { openDatabase } = await import("@/db/open");
    return {
      database: await openDatabase({ directory: home.database, packageRoot, onFirstStart }).catch((err) => {
        logger.debug({ err }, "the database did not open");
        throw unopenableDatabase(home, err);
      }),
      replicas: SINGLE_SERVER,
    };
  }
  // Git, ssh and every other program that the server runs inherit its environment.
  delete process.env.CURFEW_DATABASE_URL;
  const { joinReplicas } = await import("@/lib/runtime/replicas/join");
  const { machine = os.hostname(), url } = config.replica;
  return joinReplicas(home, packageRoot, {
    ...{ id: newId("replica"), databaseUrl, machine, backends, logger },
    urlFor: (address) =>
      url ?? (isOnAllAddresses ? `http://${asUrlHost(address)}:${new URL(localUrl).port || 80}` : localUrl),
    onWrite: () => changes.publish("records"),
  });
}

export interface RuntimeOptions {
  home: Home;
  config: Config;
  packageRoot: string;
  localUrl: string;
  /** It listens on every address of the machine. */
  isOnAllAddresses: boolean;
  onFirstStart?: () => void;
  clock?: Clock;
}
