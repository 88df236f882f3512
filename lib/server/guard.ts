import type { IncomingHttpHeaders } from "node:http";
import os from "node:os";
import { CurfewError } from "@/lib/util/errors";

const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];

export function isWildcard(host: string): boolean {
  return host === "0.0.0.0" || host === "::";
}

export function asUrlHost(address: string): string {
  return address.includes(":") ? `[${address}]` : address;
}

/** The host names that this server answers to. Any other may be a DNS rebinding attack. */
export function allowedHostnames(listenHost: string, ...urls: (string | undefined)[]): Set<string> {
  const addresses = (): string[] =>
    Object.values(os.networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
  const own = isWildcard(listenHost) ? [os.hostname(), ...addresses()] : [listenHost];
  const configured = urls.flatMap((url) => (url ? new URL(url).hostname : []));
  return new Set([...LOOPBACK_NAMES, ...own.map(asUrlHost), ...configured].map((name) => name.toLowerCase()));
}

interface GuardPolicy {
  hostnames: Set<string>;
  publicUrl: string | undefined;
}

/** Why a request must not reach the app, or null. */
export function refuseHttpRequest(
  method: string | undefined,
  headers: IncomingHttpHeaders,
  policy: GuardPolicy,
): CurfewError | null {
  const host = (headers.host ?? "").toLowerCase();
  if (!policy.hostnames.has(host.replace(/:\d+$/, ""))) {
    return new CurfewError(
      "PERMISSION_DENIED",
      "Curfew does not answer to this host name.",
      "Use the address that `curfew open` prints, or set `url` in config.yaml.",
    );
  }
  const { origin, "sec-fetch-site": site, "sec-fetch-dest": destination } = headers;
  // The port counts: another port on this machine may be a server that an agent wrote.
  const isOwnOrigin =
    origin === undefined || [`http://${host}`, `https://${host}`, policy.publicUrl].includes(origin);
  const isFollowedLink = method === "GET" && destination === "document";
  const isFromOtherPage = (site === "cross-site" || site === "same-site") && !isFollowedLink;
  if (isOwnOrigin && !isFromOtherPage) return null;
  return new CurfewError(
    "PERMISSION_DENIED",
    "Requests from another origin are refused.",
    "Use Curfew's own pages. Behind a proxy, set `url` in config.yaml.",
  );
}

/** Next.js answers a path that it cannot decode with a bare 500. */
export function refusePath(url = ""): CurfewError | null {
  try {
    decodeURIComponent(url.split("?")[0] ?? "");
    return null;
  } catch {
    return new CurfewError(
      "INVALID_ARGUMENT",
      "The path is not valid percent-encoded UTF-8.",
      "Encode each part of it as encodeURIComponent does.",
    );
  }
}
