import { z } from "zod";
import { ROLES } from "@/db/types";
import { actor, maybeText, time } from "./common";

const role = z.enum(ROLES);

export const user = z
  .object({
    id: z.string(),
    name: z.string(),
    role,
    email: maybeText.describe("Shown only to admins and to its owner."),
    signsInWith: z.array(z.enum(["password", "sso"])),
    createdAt: time,
  })
  .meta({ id: "User" });

export const invitation = z.object({ url: z.string(), expiresAt: time });

export const token = z
  .object({
    id: z.string(),
    label: maybeText,
    userId: z.string(),
    userName: z.string(),
    createdAt: time,
    expiresAt: time.nullable(),
    lastUsedAt: time.nullable(),
  })
  .meta({ id: "Token" });

export const me = z.object({
  actor,
  role: role.nullable(),
  awaitingReview: z.int().describe("How many pending requests the caller could review now."),
});

export type UserView = z.infer<typeof user>;
export type Invitation = z.infer<typeof invitation>;
export type TokenView = z.infer<typeof token>;
export type Me = z.infer<typeof me>;
