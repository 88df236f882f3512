import type { BetterAuthOptions } from "better-auth";
import type { Logger } from "pino";
import type { Database, OpenDatabase } from "@/db/database";
import type { Config } from "@/lib/config/config";
import type { Home } from "@/lib/config/home";
import { readIfPresent, writePrivateFile } from "@/lib/util/files";
import { newSecret, sha256 } from "@/lib/util/ids";
import { guardedAdapter } from "./guarded-adapter";

export interface AuthSettings {
  db: Database;
  write: OpenDatabase["write"];
  home: Home;
  publicUrl: string;
  sso: Config["sso"];
  logger: Logger;
}

export interface NewSession {
  userId: string;
  cookies: string[];
}

const SESSION_LIFETIME_SECONDS = 30 * 86_400;

export function loadSecret(home: Home): string {
  const existing = readIfPresent(home.secret);
  if (existing) return existing;
  const secret = newSecret();
  writePrivateFile(home.secret, secret);
  return secret;
}

/** Options shared by every way of signing in, so that all their sessions are interchangeable. */
export function sharedOptions({
  db,
  write,
  home,
  publicUrl,
  logger,
}: AuthSettings): Omit<BetterAuthOptions, "plugins"> {
  const secret = loadSecret(home);
  return {
    baseURL: publicUrl,
    secret,
    database: guardedAdapter(db, write),
    telemetry: { enabled: false },
    logger: { level: "error", log: (_, message) => logger.warn({ source: "sign-in" }, message) },
    // Its limiter guards only its own HTTP routes, which are not mounted.
    rateLimit: { enabled: false },
    // Without `deferSessionRefresh`, reading an expired session would delete it, and so fail on a full disk.
    session: { expiresIn: SESSION_LIFETIME_SECONDS, disableSessionRefresh: true, deferSessionRefresh: true },
    // Cookies ignore ports, so two Curfews on one machine need different names.
    advanced: { cookiePrefix: `curfew-${sha256(secret).slice(0, 8)}` },
  };
}
