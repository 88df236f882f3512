// An agent may have tampered with the helper, and what it answers is stored together with every other agent's spend.

import { z } from "zod";

const storable = z
  .string()
  .max(4096)
  .regex(/^[^\0\p{Cs}]*$/u);
const count = z.number().int().min(0);
const at = z.number().min(0).max(Date.UTC(9999, 0));
const text = z.string();

const todo = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("replace"), todos: z.array(z.object({ text, status: text })) }),
  z.object({ kind: z.literal("add"), text }),
  z.object({ kind: z.literal("update"), id: text, text: text.nullable(), status: text.nullable() }),
]);

const entry = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["prompt", "reply"]), at, text }),
  z.object({
    kind: z.literal("call"),
    at,
    callId: text,
    tool: text,
    summary: text,
    fingerprint: text,
    effect: z.enum(["edit", "read", "wait", "unknown"]),
    todo: todo.optional(),
  }),
  z.object({ kind: z.literal("result"), at, callId: text, text, isError: z.boolean() }),
  z.object({
    kind: z.literal("usage"),
    at,
    id: text,
    model: storable.nullable(),
    tokens: z.record(z.enum(["input", "output", "cacheRead", "cacheWrite"]), count.max(2 ** 40)),
    longCacheWrite: count.max(2 ** 40).default(0),
  }),
  z.object({
    kind: z.literal("error"),
    at,
    cause: z.enum(["rate-limit", "credit", "key", "other"]),
    text,
    until: at.nullable(),
    attempts: count,
  }),
  z.object({
    kind: z.literal("plan"),
    at,
    windows: z.array(
      z.object({ usedPercent: z.number(), minutes: count.nullable(), resetsAt: at.nullable() }),
    ),
  }),
  z.object({ kind: z.literal("turn-end"), at }),
]);

export const conversationsShape = z.array(z.object({ id: storable, file: storable.nullable() })).max(2);

export const filesShape = z.array(
  z.object({
    file: storable,
    size: count,
    modifiedAt: z.number(),
    subagent: z.object({ id: text, name: text }).nullable(),
  }),
);

export const sliceShape = z.object({
  // One odd record must not keep the rest of its transcript from being read.
  entries: z.array(z.unknown()).transform((all) => all.flatMap((one) => entry.safeParse(one).data ?? [])),
  cursor: z.object({
    offset: count,
    memory: z.record(storable, z.union([storable, z.number(), z.boolean()])).catch({}),
  }),
  isAtEnd: z.boolean(),
});
