import { authorize } from "@/lib/model/authorize";
import type { Context } from "@/lib/runtime/runtime";
import { loadText } from "@/lib/store/log/texts";
import { parseInput, plainText } from "@/lib/util/parse";

/** A saved screen or handoff, by the hash in its event. Null once it has been purged. */
export async function showText(ctx: Context, hash: string): Promise<{ text: string | null }> {
  authorize(ctx, "look into agents");
  return { text: await loadText(ctx.runtime.db, parseInput(plainText(64), hash)) };
}
