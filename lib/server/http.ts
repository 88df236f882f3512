import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { PATH_HEADER, PEER_HEADER } from "@/lib/model/headers";
import { CurfewError, errnoOf, HTTP_STATUS, messageOf, toErrorBody } from "@/lib/util/errors";
import { allowedHostnames, asUrlHost, isWildcard, refuseHttpRequest, refusePath } from "./guard";
import { contentSecurityPolicy, SECURITY_HEADERS } from "./headers";

export type Handler = (request: http.IncomingMessage, response: http.ServerResponse) => Promise<void>;

interface Listener {
  localUrl: string;
  /** Until this is called every request gets 503. */
  serve(handler: Handler): void;
  close(): void;
}

/** Room for a thousand agent ids in one query string. */
const MAX_HEADER_BYTES = 128 * 1024;

const NOT_READY = new CurfewError("UNAVAILABLE", "Curfew is starting.", "Try again in a moment.");

function refuse(response: http.ServerResponse, cause: unknown): void {
  const error = toErrorBody(cause);
  response
    .writeHead(HTTP_STATUS[error.code], { "Content-Type": "application/json" })
    .end(JSON.stringify({ error }));
}

function explainListenFailure(error: unknown, host: string, port: number): CurfewError {
  if (errnoOf(error) === "EADDRINUSE") {
    return new CurfewError(
      "CONFLICT",
      `Port ${port} on ${host} is already in use.`,
      "Stop what uses it, or choose another with --port.",
    );
  }
  return new CurfewError(
    "INVALID_ARGUMENT",
    `Curfew cannot listen on ${host}:${port} (${messageOf(error)}).`,
    "Check --host and --port.",
  );
}

/** Binds the port. Every request passes the Host and Origin checks here, before Next.js sees it. */
export async function listen(
  host: string,
  port: number,
  publicUrl: string | undefined,
  otherUrls: (string | undefined)[] = [],
): Promise<Listener> {
  const policy = { hostnames: allowedHostnames(host, publicUrl, ...otherUrls), publicUrl };
  let handler: Handler | null = null;

  const server = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (request, response) => {
    const csp = contentSecurityPolicy();
    response.setHeaders(new Map(Object.entries({ ...SECURITY_HEADERS, "Content-Security-Policy": csp })));
    const refusal = refuseHttpRequest(request.method, request.headers, policy) ?? refusePath(request.url);
    if (refusal || !handler) return refuse(response, refusal ?? NOT_READY);
    // Next.js reads the nonce from the request, and compares an action's Origin with the forwarded host.
    request.headers["content-security-policy"] = csp;
    request.headers["x-forwarded-host"] =
      request.headers.origin?.replace(/^\w+:\/\//, "") ?? request.headers.host;
    // Set here, so that no caller can choose them.
    request.headers[PEER_HEADER] = request.socket.remoteAddress;
    request.headers[PATH_HEADER] = request.url;
    handler(request, response).catch((error) =>
      response.headersSent ? response.destroy() : refuse(response, error),
    );
  });
  // Longer than clients keep a connection, so that a request never meets one that is closing.
  server.keepAliveTimeout = 65_000;

  await once(server.listen(port, host), "listening").catch((error) => {
    throw explainListenFailure(error, host, port);
  });
  return {
    localUrl: `http://${isWildcard(host) ? "127.0.0.1" : asUrlHost(host)}:${(server.address() as AddressInfo).port}`,
    serve: (next) => {
      handler = next;
    },
    close: () => {
      server.close();
      server.closeAllConnections();
    },
  };
}
