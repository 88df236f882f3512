import fs from "node:fs";
import { type Lock, lockFile } from "@/db/lock";
import { readClientFile } from "@/lib/config/client-file";
import type { Home } from "@/lib/config/home";
import { CurfewError, messageOf } from "@/lib/util/errors";

/** Makes the home if need be, keeps it private, and makes this the only server that uses it. */
export function claimHome(home: Home): Lock {
  let lock: Lock | null;
  try {
    fs.mkdirSync(home.root, { recursive: true, mode: 0o700 });
    fs.chmodSync(home.root, 0o700);
    lock = lockFile(home.lock);
  } catch (error) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `Curfew cannot use ${home.root} for its state (${messageOf(error)}).`,
      "Set CURFEW_HOME to a folder that you own.",
    );
  }
  if (lock) return lock;
  const url = readClientFile(home)?.url;
  throw new CurfewError(
    "CONFLICT",
    `Another \`curfew serve\` is already running on ${home.root}${url ? `, at ${url}` : ""}.`,
    "Run `curfew open` for a sign-in link to it, or set another CURFEW_HOME.",
  );
}
