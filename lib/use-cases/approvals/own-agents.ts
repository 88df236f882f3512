// "People may stop their own agents": one standing approval with a fixed id, so that it can be a switch.
import { eq } from "drizzle-orm";
import { z } from "zod";
import { standingApprovals } from "@/db/schema";
import { OWN_AGENTS_ID } from "@/lib/model/approval-wording";
import { authorize } from "@/lib/model/authorize";
import type { OwnAgentsSwitch } from "@/lib/model/shapes/settings";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { parseInput, reasonText } from "@/lib/util/parse";
import { dropStanding, storeStanding } from "./standing";

export const ownAgentsSchema = z.strictObject({ enabled: z.boolean(), reason: reasonText });

const isTheSwitch = eq(standingApprovals.id, OWN_AGENTS_ID);

export async function showOwnAgentsSwitch(ctx: Context): Promise<OwnAgentsSwitch> {
  authorize(ctx, "read the settings");
  return { enabled: (await ctx.runtime.db.$count(standingApprovals, isTheSwitch)) > 0 };
}

export function setOwnAgentsSwitch(ctx: Context, input: unknown): Promise<OwnAgentsSwitch> {
  authorize(ctx, "change the settings");
  const { enabled, reason } = parseInput(ownAgentsSchema, input);
  return writeFor(ctx, async (tx) => {
    if (!enabled) await dropStanding(tx, ctx, isTheSwitch, reason);
    else if ((await tx.$count(standingApprovals, isTheSwitch)) === 0)
      await storeStanding(
        tx,
        ctx,
        {
          id: OWN_AGENTS_ID,
          holder: "owners",
          holderId: null,
          holderName: null,
          // Includes force kill, or an owner could not stop an agent that hangs.
          verbs: ["kill", "force-kill", "hibernate", "pause"],
          workspace: null,
          ownOnly: true,
          reason: "people may stop their own agents",
          expiresAt: null,
        },
        reason,
      );
    return { enabled };
  });
}
