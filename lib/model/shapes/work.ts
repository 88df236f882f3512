import { z } from "zod";
import { maybeText } from "./common";

export const workSummary = z.object({
  branch: maybeText.describe("Null on a detached HEAD."),
  fileCount: z.int(),
  unpushed: z.int().nullable().describe("Commits that are on no remote. Null where there is no remote."),
  underWay: maybeText.describe("A merge, rebase or the like."),
});

const changedFile = z.object({
  path: z.string(),
  change: z.enum(["modified", "added", "deleted", "untracked", "conflicted"]),
});

export const work = z
  .discriminatedUnion("state", [
    z.object({
      state: z.literal("repository"),
      ...workSummary.shape,
      root: z.string(),
      files: z.array(changedFile).describe("The first of `fileCount` files with uncommitted changes."),
    }),
    z.object({ state: z.literal("unreadable"), cause: z.string() }),
    z.object({ state: z.literal("no-repository") }),
  ])
  .meta({ id: "Work" });

export const diff = z.object({ patch: z.string(), truncated: z.boolean() }).nullable();

export const workAndDiff = z.object({ work, diff });

export type WorkSummary = z.infer<typeof workSummary>;
export type WorkView = z.infer<typeof workAndDiff>;
