import { Hono, type HonoRequest } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { PATIENCE_HEADER } from "@/lib/model/headers";
import { Patience } from "@/lib/runtime/patience";
import { type Context, currentRuntime } from "@/lib/runtime/runtime";
import { authenticate } from "@/lib/use-cases/auth/authenticate";
import { loggingRefusal } from "@/lib/use-cases/log/refusals";
import { CurfewError } from "@/lib/util/errors";
import { formatBytes } from "@/lib/util/format";
import { LIMITS } from "@/lib/util/limits";
import { once } from "./idempotency";
import { errorResponse } from "./respond";
import type { Route } from "./route";
import { ROUTES } from "./routes";

function parseBody(text: string): object {
  try {
    const body = JSON.parse(text.replace(/^\ufeff/, "").trim() || "{}");
    if (typeof body === "object" && body !== null) return body;
  } catch {
    // Falls through to the error below.
  }
  throw new CurfewError("INVALID_ARGUMENT", "The request's body is not JSON.", "Send one JSON object.");
}

/** A misspelt `dryRun` must not act, nor a misspelt filter return everything. Any GET accepts `cursor` and `limit`. */
function refuseUnknownFields({ method, input: schema = z.object({}) }: Route, input: object): void {
  if (!(schema instanceof z.ZodObject)) return;
  const known = Object.keys(schema.shape);
  const [unknown] = Object.keys(input).filter(
    (key) => !known.includes(key) && !(method === "get" && /^(cursor|limit)$/.test(key)),
  );
  if (unknown === undefined) return;
  const hint = known.length > 0 ? `It takes: ${known.join(", ")}.` : "It takes none.";
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `This call has no field ${JSON.stringify(unknown.slice(0, 100))}.`,
    hint,
  );
}

async function bodyOf(request: HonoRequest): Promise<string> {
  return request.text().catch(() => {
    throw new CurfewError("INVALID_ARGUMENT", "The request's body was cut off.", "Send it again.");
  });
}

function patienceOf({ headers, signal }: Request): Patience | undefined {
  const ms = Number(headers.get(PATIENCE_HEADER));
  return ms > 0 ? new Patience(ms, signal) : undefined;
}

async function answer(route: Route, ctx: Context, request: HonoRequest): Promise<Response> {
  const { method, path, run } = route;
  const input = method === "get" || method === "delete" ? request.query() : parseBody(await bodyOf(request));
  refuseUnknownFields(route, input);
  const call = { input, id: request.param("id") ?? "", request: request.raw };
  const result = await (method === "get"
    ? run(ctx, call)
    : loggingRefusal(ctx, `${method.toUpperCase()} ${path}`, () => {
        ctx.patience?.requireWaiting();
        return run(ctx, call);
      }));
  return result instanceof Response ? result : Response.json(result);
}

/** REST. Each route calls one use case, which authorizes and parses for itself. */
export const api = new Hono<{ Variables: { ctx: Context } }>().basePath("/api/v1");

api.onError((error) => errorResponse(currentRuntime(), error));

api.use(async (c, next) => {
  const started = performance.now();
  const { method, path, raw } = c.req;
  if (method !== "GET") currentRuntime().rightOfWay.claim();
  const patience = patienceOf(raw);
  const ctx = { ...(await authenticate(currentRuntime(), raw.headers)), patience };
  await ctx.runtime.agentRates.admit(ctx, method === "GET" ? "reads" : "changes");
  c.set("ctx", ctx);
  await next();
  const call = {
    method,
    path,
    status: c.res.status,
    ms: Math.round(performance.now() - started),
    actor: ctx.actor,
    channel: ctx.channel,
  };
  ctx.runtime.logger[method === "GET" ? "debug" : "info"](call, "answered");
  if (!c.res.headers.has("Cache-Control")) c.res.headers.set("Cache-Control", "no-store");
});

api.use(
  bodyLimit({
    maxSize: LIMITS.bodyBytes,
    onError: () => {
      throw new CurfewError(
        "RESOURCE_EXHAUSTED",
        `The request is larger than ${formatBytes(LIMITS.bodyBytes)}.`,
        "Send less at once.",
      );
    },
  }),
);

for (const route of Object.values<Route[]>(ROUTES).flat()) {
  api.on(route.method, route.path, async ({ req, var: { ctx } }) => {
    const key = req.header("Idempotency-Key");
    const run = (): Promise<Response> => answer(route, ctx, req);
    if (key === undefined || route.method === "get") return run();
    // Keys are per person, so include the expiry: an expiring token must not replay access that a lasting one was
    // given.
    const lifetime = route.givesAccess && ctx.expiresAt ? [ctx.expiresAt.toISOString()] : [];
    return once(ctx, {
      key,
      run,
      asked: [req.method, req.path, new URL(req.url).search, await req.text(), ...lifetime].join(" "),
    });
  });
}

api.notFound((c) => {
  const error = new CurfewError(
    "NOT_FOUND",
    `There is no ${c.req.method} ${c.req.path}.`,
    "GET /api/v1/openapi.json lists the routes.",
  );
  return errorResponse(currentRuntime(), error);
});
