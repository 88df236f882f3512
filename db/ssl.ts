// node-postgres treats every sslmode but `disable` as `verify-full`. This gives each its meaning in libpq.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { ConnectionOptions } from "node:tls";
import pg from "pg";

export type Ssl = ConnectionOptions | false;

export interface SslPlan {
  /** Without the parameters that were dealt with here, since node-postgres lets those win. */
  connectionString: string;
  /** What to try, in order. Empty if the URL has one of node-postgres's own settings, which then applies. */
  attempts: Ssl[];
}

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const FILES = { sslrootcert: "root.crt", sslcert: "postgresql.crt", sslkey: "postgresql.key" };

/** The server has no TLS, the handshake failed, or pg_hba.conf wants the other kind of connection. */
export function mayTryOtherWay(error: unknown): boolean {
  const { code, message } = error as { code?: string; message?: string };
  return code === "28000" || /\bSSL\b|\bTLS\b|certificate/i.test(message ?? "");
}

export function planSsl(url: string): SslPlan {
  const [, base = url, search = ""] = url.match(/^([^?]*)\?(.*)$/s) ?? [];
  const query = new URLSearchParams(search);
  const settingOf = (name: string): string | undefined =>
    query.get(name) || process.env[`PG${name.toUpperCase()}`] || undefined;
  const chosen = settingOf("sslmode");
  const namesOwn = ["ssl", "sslnegotiation", ...Object.keys(FILES)].some((name) => query.has(name));
  if (chosen === "no-verify" || (namesOwn && !query.has("sslmode") && settingOf("sslrootcert") !== "system"))
    return { connectionString: url, attempts: [] };

  const trustsSystem = settingOf("sslrootcert") === "system";
  const mode = chosen ?? (trustsSystem ? "verify-full" : "prefer");
  if (!MODES.includes(mode)) throw new Error(`sslmode must be one of ${MODES.join(", ")}, and is "${mode}"`);
  if (trustsSystem && mode !== "verify-full") throw new Error("sslrootcert=system needs sslmode=verify-full");
  const isOurs = (pair: string): boolean => /^ssl(mode|rootcert|cert|key)?=/.test(pair);
  const rest = search.split("&").filter((pair) => pair && !isOurs(pair));
  const connectionString = rest.length > 0 ? `${base}?${rest.join("&")}` : base;
  const isUnixSocket = new pg.Client({ connectionString, ssl: true }).host.startsWith("/");
  if (mode === "disable" || isUnixSocket) return { connectionString, attempts: [false] };

  const read = (name: keyof typeof FILES): string | undefined => {
    const usual = path.join(os.homedir(), ".postgresql", FILES[name]);
    const file = settingOf(name) ?? (fs.existsSync(usual) ? usual : undefined);
    return file && fs.readFileSync(file, "utf8");
  };
  const ca = trustsSystem ? undefined : read("sslrootcert");
  // Anyone can get a certificate from a public authority, so without the user's own root CA the name must match too.
  const checksName = mode === "verify-full" || (mode === "verify-ca" && !ca);
  const tls: ConnectionOptions = {
    ca,
    cert: read("sslcert"),
    key: read("sslkey"),
    rejectUnauthorized: checksName || ca !== undefined,
    ...(!checksName && { checkServerIdentity: () => undefined }),
  };
  return {
    connectionString,
    attempts: mode === "prefer" ? [tls, false] : mode === "allow" ? [false, tls] : [tls],
  };
}
