import { z } from "zod";
import { agent, spawned } from "./agents";
import { maybeText, process, texts, time } from "./common";
import { drift, restored } from "./snapshots";
import { diff } from "./work";

export const screen = z.object({
  text: maybeText.describe("With colour sequences. Null if there is none."),
  live: z.boolean().describe("False for the screen that was saved when the agent stopped."),
  acceptsKeys: z.boolean().describe("Keys can be pressed in it now."),
  acceptsMessages: z.boolean().describe("It can be told things, now or when it is back."),
  attachCommand: texts.nullable(),
});

const sample = z.object({ at: time, cpuPercent: z.number(), memoryBytes: z.number() });

const processDetail = process.extend({
  parentPid: z.int(),
  commandLine: z.string(),
  state: z.string(),
  memoryBytes: z.number(),
  ports: z.array(z.int()),
});

export const processes = z.object({
  processes: z.array(processDetail),
  spared: z.array(process),
  samples: z.array(sample),
});

export const rescue = z.object({
  agent,
  rescueRef: maybeText,
  repository: maybeText,
  diff: diff.describe("Null where there is no snapshot, or it can no longer be read."),
  pruned: z
    .object({ at: time, by: z.string() })
    .nullable()
    .describe("Set if its snapshot was removed. `rescueRef` is then null."),
  pending: z.boolean().describe("It ended by itself, and its snapshot is still being taken."),
  trouble: maybeText.describe("Why the snapshot failed, or cannot be read."),
  leftOut: z
    .array(z.object({ path: z.string(), reason: z.string() }))
    .describe("The first of `leftOutCount` paths that were on disk and are in no snapshot."),
  leftOutCount: z.number(),
  nested: z
    .array(z.object({ path: z.string(), repository: z.string(), ref: z.string() }))
    .describe("Repositories inside it, each with a snapshot of its own. The diff includes them."),
  notes: texts.describe("What else there is to know, in sentences."),
  screen: maybeText,
  handoff: maybeText,
});

export const restarted = spawned.extend({
  drift: drift
    .nullable()
    .optional()
    .describe("How the directory that it starts in differs from the snapshot."),
  restored: restored.optional(),
});

export type Restarted = z.infer<typeof restarted>;
export type ScreenView = z.infer<typeof screen>;
export type Sample = z.infer<typeof sample>;
export type ProcessesView = z.infer<typeof processes>;
export type RescueView = z.infer<typeof rescue>;
