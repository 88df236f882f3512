import { z } from "zod";
import { MESSAGE_STATUSES } from "@/db/types";
import { actor, maybeText, next, time } from "./common";

const message = z
  .object({
    id: z.string(),
    agentId: z.string(),
    agentName: z.string(),
    actor,
    text: z.string(),
    purpose: maybeText.describe("Set where an operation sent it."),
    status: z.enum(MESSAGE_STATUSES),
    awaitsReturn: z.boolean().describe("It waits for its agent to be unpaused or woken."),
    detail: maybeText,
    createdAt: time,
  })
  .meta({ id: "Message" });

export const messagePage = z.object({ messages: z.array(message), next });

export type MessageView = z.infer<typeof message>;
export type MessagePage = z.infer<typeof messagePage>;
