import { z } from "zod";
import { drift, pruned, restored, snapshotPage } from "@/lib/model/shapes/snapshots";
import { restoreFiles, showDrift } from "@/lib/use-cases/agents/restore";
import { listSnapshots, snapshotListSchema } from "@/lib/use-cases/snapshots/list";
import { pruneSchema, pruneSnapshots } from "@/lib/use-cases/snapshots/prune";
import { reasonSchema } from "@/lib/util/parse";
import { route } from "../route";

export const snapshotRoutes = [
  route(
    "GET /snapshots",
    { summary: "List old rescue snapshots", input: snapshotListSchema, answer: snapshotPage },
    (ctx, { input }) => listSnapshots(ctx, input),
  ),
  route(
    "POST /snapshots/prune",
    { summary: "Remove snapshots that were listed", input: pruneSchema, answer: pruned },
    (ctx, { input }) => pruneSnapshots(ctx, input),
  ),
  route(
    "GET /agents/:id/rescue/drift",
    {
      summary: "Compare an agent's directory with its rescue snapshot",
      answer: z.object({ drift: drift.nullable().describe("Null where there is no snapshot.") }),
    },
    (ctx, { id }) => showDrift(ctx, id),
  ),
  route(
    "POST /agents/:id/rescue/restore",
    {
      summary: "Put a snapshot's files back, and overwrite nothing",
      input: reasonSchema,
      answer: z.object({ restored }),
    },
    (ctx, { id, input }) => restoreFiles(ctx, id, input),
  ),
];
