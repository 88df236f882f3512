import { Hono, type HonoRequest } from "hono";
import { bodyLimit } from "hono/body-limit";
import { adoptAgents } from "@/lib/agents/adopt";
import { listAdoptable } from "@/lib/agents/adoptable";
import { listBackends } from "@/lib/agents/backends";
import { readAgentProcesses, readAgentScreen, readAgentWork } from "@/lib/agents/inspect";
import { findAgent, listAgents } from "@/lib/agents/list";
import { reportState } from "@/lib/agents/report";
import { rescuePatch, rescueToBranch, restartFromRescue, showRescue } from "@/lib/agents/rescue";
import { spawnAgent } from "@/lib/agents/spawn";
import { authenticate } from "@/lib/auth/authenticate";
import { createSignInLink } from "@/lib/auth/sign-in";
import { listMessages, tellAgents, withdrawMessage } from "@/lib/conversations/tell";
import { CurfewError } from "@/lib/errors";
import { exportLog } from "@/lib/log/export";
import { listEvents } from "@/lib/log/list";
import { logOverview } from "@/lib/log/overview";
import { lastIntegrityCheck, verifyLog } from "@/lib/log/verify";
import { previewImpact } from "@/lib/operations/impact";
import { requestOperations } from "@/lib/operations/request";
import { cancelOperation, continueOperation } from "@/lib/operations/settle";
import { listOperations, showOperation } from "@/lib/operations/view";
import { type Context, currentRuntime } from "@/lib/runtime/runtime";
import { errorResponse } from "./respond";
import { openEventStream } from "./stream";

const MAX_BODY_MB = 2;

function bodyOf(request: HonoRequest): Promise<unknown> {
  return request.json().catch(() => {
    throw new CurfewError("INVALID_ARGUMENT", "The request's body is not JSON.", "Send one JSON object.");
  });
}

/** REST. Each route parses, calls one use case, and answers. */
export const api = new Hono<{ Variables: { ctx: Context } }>().basePath("/api/v1");

api.onError((error) => errorResponse(currentRuntime(), error));

api.use(async (c, next) => {
  c.set("ctx", await authenticate(currentRuntime(), c.req.raw.headers));
  c.header("Cache-Control", "no-store");
  await next();
});

api.use(
  bodyLimit({
    maxSize: MAX_BODY_MB * 2 ** 20,
    onError: () => {
      throw new CurfewError(
        "RESOURCE_EXHAUSTED",
        `The request is larger than ${MAX_BODY_MB} MB.`,
        "Send less at once.",
      );
    },
  }),
);

api.get("/agents", async (c) => c.json(await listAgents(c.var.ctx, c.req.query())));
api.post("/agents", async (c) => c.json(await spawnAgent(c.var.ctx, await bodyOf(c.req))));
// A name may be `..` or hold a slash, which a path cannot carry.
api.get("/agents/find", async (c) => c.json(await findAgent(c.var.ctx, c.req.query())));
api.get("/agents/:target", async (c) =>
  c.json(await findAgent(c.var.ctx, { ...c.req.query(), ...c.req.param() })),
);
api.get("/agents/:id/screen", async (c) => c.json(await readAgentScreen(c.var.ctx, c.req.param("id"))));
api.get("/agents/:id/processes", async (c) => c.json(await readAgentProcesses(c.var.ctx, c.req.param("id"))));
api.get("/agents/:id/work", async (c) => c.json(await readAgentWork(c.var.ctx, c.req.param("id"))));

api.get("/agents/:id/rescue", async (c) => c.json(await showRescue(c.var.ctx, c.req.param("id"))));
api.get("/agents/:id/rescue/patch", async (c) =>
  c.body(await rescuePatch(c.var.ctx, c.req.param("id")), 200, {
    "Content-Type": "text/x-patch",
    "Content-Disposition": 'attachment; filename="rescue.patch"',
  }),
);
api.post("/agents/:id/rescue/branch", async (c) =>
  c.json(await rescueToBranch(c.var.ctx, c.req.param("id"), await bodyOf(c.req))),
);
api.post("/agents/:id/rescue/restart", async (c) =>
  c.json(await restartFromRescue(c.var.ctx, c.req.param("id"), await bodyOf(c.req))),
);

api.post("/reports", async (c) => c.json(await reportState(c.var.ctx, await bodyOf(c.req))));
api.get("/messages", async (c) => c.json(await listMessages(c.var.ctx, c.req.query())));
api.post("/messages", async (c) => c.json(await tellAgents(c.var.ctx, await bodyOf(c.req))));
api.post("/messages/:id/withdraw", async (c) => c.json(await withdrawMessage(c.var.ctx, c.req.param("id"))));

api.get("/adoptable", async (c) => c.json(await listAdoptable(c.var.ctx)));
api.post("/adoptions", async (c) => c.json(await adoptAgents(c.var.ctx, await bodyOf(c.req))));
api.get("/backends", async (c) => c.json(await listBackends(c.var.ctx)));

api.get("/impact", async (c) => {
  const request = {
    verb: c.req.query("verb"),
    targets: c.req.queries("target"),
    options: { stop: c.req.query("stop") === "true" },
  };
  return c.json({ impact: await previewImpact(c.var.ctx, request) });
});
api.get("/operations", async (c) => c.json(await listOperations(c.var.ctx, c.req.query())));
api.post("/operations", async (c) => c.json(await requestOperations(c.var.ctx, await bodyOf(c.req))));
api.get("/operations/:id", async (c) => c.json(await showOperation(c.var.ctx, c.req.param("id"))));
api.post("/operations/:id/continue", async (c) =>
  c.json(await continueOperation(c.var.ctx, c.req.param("id"))),
);
api.post("/operations/:id/cancel", async (c) => c.json(await cancelOperation(c.var.ctx, c.req.param("id"))));

api.get("/log", async (c) =>
  Response.json(await listEvents(c.var.ctx, c.req.query()), { headers: c.res.headers }),
);
api.get("/log/overview", async (c) => c.json(await logOverview(c.var.ctx, c.req.query())));
api.get("/log/integrity", (c) => c.json({ integrity: lastIntegrityCheck(c.var.ctx) }));
api.post("/log/verify", async (c) => c.json({ integrity: await verifyLog(c.var.ctx) }));
api.get("/log/export", async (c) => {
  const { body, contentType, fileName } = await exportLog(c.var.ctx, c.req.query());
  return c.body(body, 200, {
    "Content-Type": contentType,
    "Content-Disposition": `attachment; filename="${fileName}"`,
  });
});

api.get("/events", (c) => openEventStream(c.var.ctx, c.req.raw));
api.post("/sign-in-links", async (c) => c.json(await createSignInLink(c.var.ctx)));

api.notFound((c) => {
  const error = new CurfewError(
    "NOT_FOUND",
    `There is no ${c.req.method} ${c.req.path}.`,
    "docs/api.md lists the routes.",
  );
  return errorResponse(currentRuntime(), error);
});
