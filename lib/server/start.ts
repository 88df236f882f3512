import path from "node:path";
import { AgentRates } from "@/lib/api/agent-rates";
import { pruneIdempotentCalls } from "@/lib/api/idempotency";
import { createBackends } from "@/lib/backends/drivers/create";
import { Discoveries } from "@/lib/backends/drivers/discoveries";
import { Harnesses } from "@/lib/backends/harnesses/registry";
import { createOtherTools } from "@/lib/backends/other-tools/registry";
import { pruneLaunches } from "@/lib/lifecycle/runs/prune-launches";
import { Changes } from "@/lib/runtime/changes";
import { diskTrouble, diskWatcher } from "@/lib/runtime/disk";
import { idleUntilWrite } from "@/lib/runtime/revisions";
import { RightOfWay } from "@/lib/runtime/right-of-way";
import type { Runtime } from "@/lib/runtime/runtime";
import { createAuth } from "@/lib/runtime/sessions/sessions";
import { SignInLimits } from "@/lib/runtime/sessions/sign-in-limits";
import { Vitals } from "@/lib/runtime/vitals";
import { write } from "@/lib/runtime/write";
import { appendEvent } from "@/lib/store/log/append";
import { Checkpoints } from "@/lib/store/log/checkpoints";
import { FutileAttempts } from "@/lib/store/log/futile-attempts";
import { lastSeq } from "@/lib/store/log/head";
import { LogSearch } from "@/lib/store/log/search";
import { pruneDeliveries } from "@/lib/supervisor/outbox";
import { Supervisor } from "@/lib/supervisor/supervisor";
import { checkRunRecords } from "@/lib/use-cases/agents/forgotten";
import { checkLog } from "@/lib/use-cases/log/verify";
import { writePrivateFile } from "@/lib/util/files";
import { repeat } from "@/lib/util/repeat";
import { shellJoin } from "@/lib/util/shell";
import { versionOf } from "@/lib/util/version";
import { LogFollower } from "./log-follower";
import { createLogger, logEvent } from "./logger";
import { Metrics } from "./metrics";
import { openStorage, type RuntimeOptions } from "./storage";

export interface StartedRuntime {
  runtime: Runtime;
  /** Stops supervising and closes the database. It touches no agent. */
  stop(): Promise<void>;
}

const MAINTENANCE_INTERVAL_MS = 5 * 60_000;
const CHECKPOINT_INTERVAL_MS = 1000;
const MERGE_INTERVAL_MS = 1000;
const DISK_INTERVAL_MS = 2000;
const FOLLOW_INTERVAL_MS = 500;

/** Spawned agents find this on their PATH, whether or not Curfew is installed globally. */
function installCommand({ home, packageRoot }: RuntimeOptions): void {
  const command = shellJoin([process.execPath, path.join(packageRoot, "bin", "curfew.js")]);
  writePrivateFile(path.join(home.bin, "curfew"), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o700 });
}

export async function startRuntime(options: RuntimeOptions): Promise<StartedRuntime> {
  const { home, config, packageRoot, localUrl } = options;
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
  const stopping = new AbortController();

  const supervisor = new Supervisor(() => runtime);
  const runtime: Runtime = {
    home,
    config,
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
    futileAttempts: new FutileAttempts(),
    metrics: new Metrics(() => runtime, startSeq),
    checkpoints: new Checkpoints(database.db, home.checkpointKey, config.checkpoints ?? home.checkpoints),
    logSearch: new LogSearch(database.db, rightOfWay.giveWay),
    reserve: database.reserve,
    rightOfWay,
    changes,
    replicas,
    transact: database.write,
    vitals: new Vitals(),
    supervisor,
    integrity: null,
  };
  await supervisor.start();
  const maintain = async (): Promise<void> => {
    if (diskTrouble(runtime)) return;
    await checkRunRecords(runtime);
    await pruneLaunches(runtime);
    await pruneDeliveries(runtime);
    await pruneIdempotentCalls(runtime);
    await database.maintain();
  };
  const maintenance = repeat(maintain, MAINTENANCE_INTERVAL_MS, (err) =>
    logger.error({ err }, "maintenance failed"),
  );
  const signing = repeat(
    idleUntilWrite(runtime, () => runtime.checkpoints.catchUp().then(() => false)),
    CHECKPOINT_INTERVAL_MS,
    (err) => logger.error({ err }, "a checkpoint could not be written"),
  );
  const summarising = repeat(
    idleUntilWrite(runtime, () => runtime.logSearch.catchUp(stopping.signal).then(() => false)),
    CHECKPOINT_INTERVAL_MS,
    (err) => logger.error({ err }, "the log could not be summarised"),
  );
  const flushAttempts = (options = {}): Promise<void> =>
    runtime.futileAttempts.flush(
      (origin, event) => write(runtime, (tx) => appendEvent(tx, origin, event)),
      options,
    );
  const reportUnmerged = (err: unknown): void =>
    logger.error({ err }, "refused attempts could not be logged");
  const merging = repeat(() => flushAttempts(), MERGE_INTERVAL_MS, reportUnmerged);
  const diskWatch = repeat(diskWatcher(runtime), DISK_INTERVAL_MS, (err) =>
    logger.error({ err }, "the disk reserve could not be refilled"),
  );
  void diskWatch.now();
  const follower = new LogFollower(startSeq, (event) => logEvent(logger, event));
  const follow = async (): Promise<void> =>
    logger.isLevelEnabled("info") ? follower.catchUp(database.db) : undefined;
  const following = repeat(follow, FOLLOW_INTERVAL_MS, (err) =>
    logger.error({ err }, "the log could not be followed"),
  );
  await checkRunRecords(runtime);
  await pruneLaunches(runtime);
  checkLog(runtime).catch((err) => logger.error({ err }, "the log could not be checked"));

  async function stop(): Promise<void> {
    runtime.changes.close();
    stopping.abort();
    await Promise.all([supervisor, maintenance, summarising, merging, diskWatch].map((part) => part.stop()));
    await flushAttempts({ all: true }).catch(reportUnmerged);
    for (const loop of [signing, following]) await loop.now().then(loop.stop);
    for (const driver of backends.values()) driver.close();
    await replicas.stop();
    await database.close();
  }

  return { runtime, stop };
}
