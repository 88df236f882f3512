import { z } from "zod";
import { fleet } from "@/lib/model/shapes/agents";
import { impact } from "@/lib/model/shapes/impact";
import { batch } from "@/lib/model/shapes/operations";
import { pauseAll, pauseAllSchema } from "@/lib/use-cases/fleet/pause-all";
import { fleetPreviewSchema, previewFleet } from "@/lib/use-cases/fleet/preview";
import { restoreInterrupted, restoreSchema } from "@/lib/use-cases/fleet/restore";
import { showFleetGate } from "@/lib/use-cases/fleet/show";
import { stopAll, stopAllSchema } from "@/lib/use-cases/fleet/stop-all";
import { unpauseAll, unpauseAllSchema } from "@/lib/use-cases/fleet/unpause-all";
import { route } from "../route";

export const fleetRoutes = [
  route(
    "GET /fleet",
    {
      summary: "Show whether the whole fleet is paused or the disk full, and the next curfew",
      answer: fleet,
    },
    showFleetGate,
  ),
  route(
    "GET /fleet/impact",
    { summary: "Preview a verb on the whole fleet", input: fleetPreviewSchema, answer: z.object({ impact }) },
    (ctx, { input }) => previewFleet(ctx, input),
  ),
  route(
    "POST /fleet/stop",
    { summary: "Kill every developer agent", input: stopAllSchema, answer: batch },
    (ctx, { input }) => stopAll(ctx, input),
  ),
  route(
    "POST /fleet/pause",
    { summary: "Pause every agent, and hold new ones", input: pauseAllSchema, answer: batch },
    (ctx, { input }) => pauseAll(ctx, input),
  ),
  route(
    "POST /fleet/restore",
    { summary: "Wake the agents that were interrupted", input: restoreSchema, answer: batch },
    (ctx, { input }) => restoreInterrupted(ctx, input),
  ),
  route(
    "POST /fleet/unpause",
    { summary: "Lift that pause", input: unpauseAllSchema, answer: batch },
    (ctx, { input }) => unpauseAll(ctx, input),
  ),
];
