import { z } from "zod";
import { authorize } from "@/lib/model/authorize";
import { backUp } from "@/lib/use-cases/backup/back-up";
import { openApiDocument } from "../openapi";
import { download, type Route, route } from "../route";

/** Its type is inferred, so that it keeps each address. */
export function serverRoutes(allRoutes: () => Record<string, Route[]>) {
  return [
    route(
      "GET /openapi.json",
      { summary: "This document", answer: z.object({ openapi: z.string() }) },
      (ctx) => {
        authorize(ctx, "list agents");
        return openApiDocument(allRoutes(), ctx.runtime.version);
      },
    ),
    route("GET /metrics", { summary: "Metrics for Prometheus", answer: "text/plain" }, async (ctx) => {
      authorize(ctx, "read the log");
      return new Response(await ctx.runtime.metrics.scrape(), {
        headers: { "Content-Type": "text/plain; version=0.0.4; charset=utf-8" },
      });
    }),
    route("GET /backup", { summary: "Download a backup", answer: "application/gzip" }, async (ctx) =>
      download(await backUp(ctx), "application/gzip", "curfew-backup.jsonl.gz"),
    ),
  ];
}
