import type { Impact } from "@/lib/model/shapes/impact";
import type { BatchView } from "@/lib/model/shapes/operations";
import { printImpact } from "./describe-impact";
import type { CommonFlags } from "./flags";
import { answer } from "./output";
import { ask, confirmOrThrow, requireTerminal } from "./prompt";

export type Preview = BatchView & { impact: Impact };

/** A dry run always answers with its impact. */
export function asPreview(batch: BatchView): Preview {
  return batch as Preview;
}

/** The answer to --dry-run. */
export function printPreview(previewed: Preview, flags: CommonFlags): Promise<void> {
  if (previewed.impact.agents.some(({ refusal }) => refusal)) process.exitCode = 1;
  return answer(flags, previewed, ({ impact }) => printImpact(impact));
}

/** Shows the impact and asks. Returns the reason, which it asks for too where one is needed. */
export async function confirmImpact(
  impact: Impact,
  flags: CommonFlags,
  askFirst?: () => Promise<void>,
): Promise<string | undefined> {
  const stakes =
    impact.verb === "pause" ? "This pause would stop processes" : `A ${impact.verb} ends processes`;
  requireTerminal(flags, stakes, "Add --yes, or see the impact with --dry-run.");
  // A call that will be refused needs no confirmation, only the server's reason.
  if (impact.agents.length > 0 && !impact.agents.some(({ named, refusal }) => named && !refusal))
    return flags.reason;
  printImpact(impact);
  await askFirst?.();
  const needsReason = !flags.reason && impact.agents.some((agent) => agent.needsReason);
  const reason = needsReason
    ? await ask("A force kill of a responsive agent needs a reason: ")
    : flags.reason;
  await confirmOrThrow("Go ahead?");
  return reason;
}
