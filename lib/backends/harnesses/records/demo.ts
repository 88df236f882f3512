import { z } from "zod";
import { entriesOf } from "../transcripts";
import type { Entry, Records } from "./entries";
import { callOf } from "./parts";

const count = z.int().min(0);
const text = z.string();

/** A line of a demo agent's transcript, besides its time. It is nearly the common stream itself. */
const event = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["prompt", "reply"]), text }),
  z.object({ kind: z.literal("call"), callId: text, tool: text, input: text }),
  z.object({ kind: z.literal("result"), callId: text, text, isError: z.boolean() }),
  z.object({
    kind: z.literal("usage"),
    id: text,
    model: text,
    tokens: z.object({ input: count, output: count, cacheRead: count, cacheWrite: count }),
  }),
  z.object({
    kind: z.literal("error"),
    cause: z.enum(["rate-limit", "credit"]),
    text,
    until: count.nullable(),
    attempts: count,
  }),
  z.object({
    kind: z.literal("plan"),
    windows: z.array(z.object({ usedPercent: z.number(), minutes: count, resetsAt: count })),
  }),
  z.object({ kind: z.literal("turn-end") }),
]);

export type DemoEvent = z.infer<typeof event>;

const dated = z.object({ at: z.iso.datetime().transform(Date.parse) });

function parse(record: unknown): Entry[] {
  const [{ at }, one] = [dated.parse(record), event.parse(record)];
  if (one.kind !== "call") return [{ ...one, at }];
  return [
    { kind: "call", at, ...callOf(one.callId, one.tool, one.input, one.tool === "Edit" ? "edit" : "read") },
  ];
}

export const demoRecords: Records = {
  parse,
  // Each is in a folder beside the conversation, in a file that is named after it.
  subagents: (conversation) =>
    entriesOf(`${conversation}.subagents`).map((file) => ({
      file,
      id: file,
      name: file.slice(file.lastIndexOf("/") + 1),
    })),
};
