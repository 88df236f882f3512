import path from "node:path";
import { AgentRates } from "@/lib/api/agent-rates";
import { createBackends } from "@/lib/backends/drivers/create";
import { Discoveries } from "@/lib/backends/drivers/discoveries";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import { createOtherTools } from "@/lib/backends/other-tools/registry";
import { Changes } from "@/lib/runtime/changes";
import { Meters } from "@/lib/runtime/meters/meters";
import { Prices } from "@/lib/runtime/meters/prices";
import { RightOfWay } from "@/lib/runtime/right-of-way";
import type { Runtime } from "@/lib/runtime/runtime";
import { createAuth } from "@/lib/runtime/sessions/sessions";
import { SignInLimits } from "@/lib/runtime/sessions/sign-in-limits";
import { Vitals } from "@/lib/runtime/vitals";
import { write } from "@/lib/runtime/write";
import { Checkpoints } from "@/lib/store/log/checkpoints";
import { FutileAttempts } from "@/lib/store/log/futile-attempts";
import { lastSeq } from "@/lib/store/log/head";
import { LogSearch } from "@/lib/store/log/search";
import { Supervisor } from "@/lib/supervisor/supervisor";
import { checkLog } from "@/lib/use-cases/log/verify";
import { systemClock } from "@/lib/util/clock";
import { writePrivateFile } from "@/lib/util/files";
import { shellJoin } from "@/lib/util/shell";
import { versionOf } from "@/lib/util/version";
import { createLogger } from "./logger";
import { Metrics } from "./metrics";
import { openStorage, type RuntimeOptions } from "./storage";

interface StartedRuntime {
  runtime: Runtime;
  /** Stops supervising and closes the database. It touches no agent. */
  stop(): Promise<void>;
}

/** Spawned agents find this on their PATH, whether or not Curfew is installed globally. */
function installCommand({ home, packageRoot }: RuntimeOptions): void {
  const command = shellJoin([process.execPath, path.join(packageRoot, "bin", "curfew.js")]);
  writePrivateFile(path.join(home.bin, "curfew"), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o700 });
}

export async function startRuntime(options: RuntimeOptions): Promise<StartedRuntime> {
  const { home, config, packageRoot, localUrl, clock = systemClock } = options;
  const logger = createLogger();
  const publicUrl = config.url ?? localUrl;
  const harnesses = new Harnesses(config.harnesses);
  installCommand(options);

  const backends = createBackends(
    {
      homeRoot: home.root,
      packageRoot,
      ...harnesses.knownClis(),
      discoverWithin: config.adopt.within,
    },
    config.backends,
  );
  const changes = new Changes();
  const { database, replicas } = await openStorage(options, { backends, changes, logger });
  const startSeq = await lastSeq(database.db);
  const rightOfWay = new RightOfWay();

  const supervisor = new Supervisor(() => runtime);
  const runtime: Runtime = {
    home,
    config,
    clock,
    packageRoot,
    version: versionOf(packageRoot),
    localUrl,
    publicUrl,
    logger,
    db: database.db,
    harnesses,
    backends,
    discoveries: new Discoveries(backends),
    forgotten: new Map(),
    otherTools: createOtherTools(config.tools),
    auth: createAuth({
      db: database.db,
      write: (work) => write(runtime, work),
      home,
      publicUrl,
      sso: config.sso,
      logger,
    }),
    signInLimits: new SignInLimits(),
    agentRates: new AgentRates(),
    futileAttempts: new FutileAttempts(clock),
    metrics: new Metrics(() => runtime, startSeq),
    startSeq,
    startedAt: new Date(),
    checkpoints: new Checkpoints(database.db, home.checkpointKey, config.checkpoints ?? home.checkpoints),
    logSearch: new LogSearch(database.db, rightOfWay.giveWay),
    reserve: database.reserve,
    rightOfWay,
    changes,
    replicas,
    transact: database.write,
    maintainDatabase: () => database.maintain(),
    vitals: new Vitals(clock),
    meters: new Meters(new Prices(config.prices), { db: database.db, write: (work) => write(runtime, work) }),
    supervisor,
    integrity: null,
  };
  await supervisor.start();
  // A stop closes the database under a check that has not finished, which is no fault.
  checkLog(runtime).catch(
    (err) => supervisor.isRunning && logger.error({ err }, "the log could not be checked"),
  );

  async function stop(): Promise<void> {
    runtime.changes.close();
    await supervisor.stop();
    for (const driver of backends.values()) driver.close?.();
    await replicas.stop();
    await database.close();
  }

  return { runtime, stop };
}
