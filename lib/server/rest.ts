import { getRequestListener } from "@hono/node-server";
import { api } from "@/lib/api/router";
import type { Handler } from "./http";

const REST_PATH = /^\/api\/v1(\/|\?|$)/;

/** Next.js needs the global Request class left alone, and Hono's body limit needs a real one to copy. */
const answer = getRequestListener(
  ({ url, method, headers, body, signal }) =>
    api.fetch(new Request(url, { method, headers, body, signal, duplex: "half" } as RequestInit)),
  { overrideGlobalObjects: false, autoCleanupIncoming: false },
);

/** Answers REST itself, and leaves every other request to the dashboard. */
export function withRest(dashboard: Handler): Handler {
  return async (request, response) => {
    if (!REST_PATH.test(request.url ?? "")) return dashboard(request, response);
    await answer(request, response);
    // A refused body is dropped, so that the connection can be used again.
    request.removeAllListeners("data").resume();
  };
}
