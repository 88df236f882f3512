import { z } from "zod";
import { maybeText, next, texts, time } from "./common";

const snapshot = z
  .object({
    id: z.string().describe("For a prune. It changes when any part of the snapshot does."),
    ref: z.string(),
    agentId: z.string(),
    agentName: z.string(),
    workspace: z.string(),
    takenAt: time,
    bytes: z.number().describe("Its copies, and its git objects that no branch or tag has."),
    places: texts.describe("The repositories and copies that hold it. A remote one starts with its backend."),
    kept: maybeText.describe("Why a prune leaves it alone. Null if it can be removed."),
    warnings: texts.describe("What to know before removing it."),
  })
  .meta({ id: "Snapshot" });

export const snapshotPage = z.object({
  snapshots: z.array(snapshot),
  unreachable: texts.describe("Places that could not be looked at, in sentences."),
  next,
});

export const pruned = z.object({
  pruned: texts.describe("The ids of those that were removed."),
  kept: z.array(z.object({ id: z.string(), reason: z.string() })),
});

export const drift = z
  .object({
    state: z.enum(["same", "different", "unknown"]),
    cause: maybeText.describe("Why it is unknown."),
    headMoved: z.boolean().describe("Another commit is checked out."),
    files: z
      .array(
        z.object({
          path: z.string(),
          state: z
            .enum(["missing", "changed", "set-aside", "back", "other"])
            .describe(
              "`changed`: the agent's version is not on disk. `set-aside`: it is in `asideFolder`. `back`: the agent had deleted it. `other`: it was no part of the agent's uncommitted work.",
            ),
        }),
      )
      .describe("The first of `fileCount` files that differ from the snapshot, the agent's own first."),
    fileCount: z.int(),
    restorable: z.int().describe("How many are `missing` or `changed`."),
    asideFolder: maybeText.describe("Where the agent's version goes when another file is in its place."),
  })
  .meta({ id: "Drift" });

export const restored = z
  .object({
    putBack: z.int().describe("How many files are in their own place again."),
    setAside: z.int().describe("How many went to `asideFolder`, because another file is in their place."),
    asideFolder: z.string(),
    failed: texts.describe("The first of the paths that could not be written."),
    failedCount: z.int(),
  })
  .meta({ id: "Restored" });

export type SnapshotView = z.infer<typeof snapshot>;
export type SnapshotPage = z.infer<typeof snapshotPage>;
export type Pruned = z.infer<typeof pruned>;
export type DriftView = z.infer<typeof drift>;
export type RestoredView = z.infer<typeof restored>;
