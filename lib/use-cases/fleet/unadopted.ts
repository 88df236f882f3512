// The agent CLIs that Pause all and Stop all do not cover, because they are not on the fleet.

import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import { authorize } from "@/lib/model/authorize";
import { can } from "@/lib/model/permissions";
import type { Adoptable, Unadopted } from "@/lib/model/shapes/backends";
import type { Context } from "@/lib/runtime/runtime";
import type { Scope } from "@/lib/store/targets";
import { adoptFound, adoptSchema, whileAdopting } from "@/lib/use-cases/agents/adopt";
import { findAdoptable } from "@/lib/use-cases/agents/adoptable";
import { isCurfewError } from "@/lib/util/errors";
import { plainText } from "@/lib/util/parse";

export const includeUnadoptedSchema = z
  .union([z.boolean(), z.array(plainText(1000)).max(1000)])
  .default(false)
  .describe("Adopt the agent CLIs of `unadopted` and cover them too: all, or those with these ids.");

type Inclusion = z.output<typeof includeUnadoptedSchema>;

function uncoveredAmong(all: Adoptable[], scope: Scope): Adoptable[] {
  return all.filter(
    ({ isUncovered, workspace = "default", kind = "developer" }) =>
      isUncovered && workspace === (scope.workspace ?? workspace) && kind === (scope.kind ?? kind),
  );
}

/** Undefined for a caller who may not see what could be adopted. */
export async function findUnadopted(ctx: Context, scope: Scope = {}): Promise<Unadopted[] | undefined> {
  if (!can(ctx, "adopt agents")) return undefined;
  return uncoveredAmong(await findAdoptable(ctx.runtime), scope).map(
    ({ id, name, agentName = name, place, harness, directory }) => ({
      id,
      name: agentName,
      place,
      harness,
      directory,
    }),
  );
}

/** Returns the new agents' ids. One that cannot be adopted holds up no other, and is named afterwards. */
export async function includeUnadopted(
  ctx: Context,
  inclusion: Inclusion,
  reason: string | null,
  scope: Scope = {},
): Promise<string[]> {
  if (!inclusion) return [];
  authorize(ctx, "adopt agents");
  const input = { ...adoptSchema.parse({ all: true }), all: false, reason };
  const adopted = await whileAdopting(ctx.runtime, async () => {
    const all = await findAdoptable(ctx.runtime);
    const chosen = uncoveredAmong(all, scope).filter(
      ({ id }) => inclusion === true || inclusion.includes(id),
    );
    const rows: AgentRow[] = [];
    for (const found of chosen) {
      // A child comes with its parent.
      if (found.parentOrigin && chosen.some(({ origin }) => origin === found.parentOrigin)) continue;
      try {
        rows.push(...(await adoptFound(ctx, [found], all, input)));
      } catch (err) {
        if (!isCurfewError(err)) ctx.runtime.logger.error({ err }, `could not adopt ${found.place}`);
      }
    }
    return rows;
  });
  return adopted.map(({ id }) => id);
}
