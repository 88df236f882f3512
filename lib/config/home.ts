import os from "node:os";
import path from "node:path";

export interface Home {
  root: string;
  config: string;
  client: string;
  lock: string;
  database: string;
  secret: string;
  checkpoints: string;
  checkpointKey: string;
  launches: string;
  pruningSince: string;
  runRecords: string;
  roster: string;
  journal: string;
  handoffs: string;
  bin: string;
  demo: string;
}

export function resolveHome(env: NodeJS.ProcessEnv = process.env): Home {
  const dataHome = env.XDG_DATA_HOME || path.join(os.homedir(), ".local", "share");
  const root = path.resolve(env.CURFEW_HOME || path.join(dataHome, "curfew"));
  // Checkpoints of the embedded database's log do not apply to PostgreSQL's, so each has its own folder.
  const checkpoints = env.CURFEW_DATABASE_URL ? path.join(root, "postgres") : root;
  return {
    root,
    config: path.join(root, "config.yaml"),
    client: path.join(root, "client.json"),
    lock: path.join(root, "lock"),
    database: path.join(root, "database"),
    secret: path.join(root, "session-secret"),
    checkpoints,
    checkpointKey: path.join(checkpoints, "checkpoint-key"),
    launches: path.join(root, "launches"),
    pruningSince: path.join(root, "pruning-since"),
    runRecords: path.join(root, "run-records"),
    roster: path.join(root, "roster.json"),
    journal: path.join(root, "journal"),
    handoffs: path.join(root, "handoffs"),
    bin: path.join(root, "bin"),
    demo: path.join(root, "demo"),
  };
}
