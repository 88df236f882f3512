import os from "node:os";
import type { OpenDatabase } from "@/db/database";
import type { Config } from "@/lib/config/config";
import type { Home } from "@/lib/config/home";
import { type Replicas, SINGLE_SERVER } from "@/lib/runtime/replicas/replicas";
import type { Runtime } from "@/lib/runtime/runtime";
import type { Clock } from "@/lib/util/clock";
import { newId } from "@/lib/util/ids";
import { asUrlHost } from "./guard";

/** The embedded database, or PostgreSQL if one is named. Only the code of the one in use is loaded. */
export async function openStorage(
  { home, config, packageRoot, localUrl, isOnAllAddresses, onFirstStart }: RuntimeOptions,
  { backends, changes, logger }: Pick<Runtime, "backends" | "changes" | "logger">,
): Promise<{ database: OpenDatabase; replicas: Replicas }> {
  const databaseUrl = process.env.CURFEW_DATABASE_URL;
  if (!databaseUrl) {
    const { openDatabase } = await import("@/db/open");
    return {
      database: await openDatabase({ directory: home.database, packageRoot, onFirstStart }),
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
