import type { Transaction } from "@/db/database";
import type { Verb } from "@/db/types";
import type { Unadopted } from "@/lib/model/shapes/backends";
import type { SparedAgent } from "@/lib/model/shapes/impact";
import type { Context } from "@/lib/runtime/runtime";
import { appendEvent } from "@/lib/store/log/append";
import { listSome } from "@/lib/util/format";

interface LeftAlone {
  verb: Verb;
  batchId: string | null;
  spared: SparedAgent[];
  unadopted?: Unadopted[] | undefined;
  /** Its batch may already have such an event, which this one then replaces, even if it lists nothing. */
  isRepeat?: boolean;
}

/** Puts on record what a verb on the whole fleet left alone. The batch's page shows the latest of these. */
export async function logSpared(
  tx: Transaction,
  ctx: Context,
  { verb, batchId, spared, unadopted = [], isRepeat }: LeftAlone,
): Promise<void> {
  if (spared.length + unadopted.length === 0 && !isRepeat) return;
  const namesOf = (some: { name: string }[]): string =>
    listSome(
      some.map(({ name }) => name),
      20,
    );
  const sentences = [
    spared.length > 0 && `Spared ${namesOf(spared)}.`,
    unadopted.length > 0 && `Not on the fleet, and still running: ${namesOf(unadopted)}.`,
  ];
  await appendEvent(tx, ctx, {
    type: "fleet.spared",
    verb,
    summary: sentences.filter(Boolean).join(" ") || "Nothing is spared any more.",
    data: { batchId, spared, unadopted },
  });
}
