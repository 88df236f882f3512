import type { Reader } from "@/db/database";
import type { Integrity } from "@/lib/model/shapes/log";
import type { Checkpoints } from "@/lib/store/log/checkpoints";
import { lastSeq } from "@/lib/store/log/head";
import { verifyChain } from "@/lib/store/log/verify";

export interface Verdict {
  integrity: Integrity;
  /** What could not be checked, in sentences. */
  unchecked: string[];
}

const CARRIED = "The log did not verify when its backup was made. ";

/** The hash chain alone cannot show truncation or a careful rewrite, so the original server's finding is kept. */
export async function checkRestoredLog(
  db: Reader,
  checkpoints: Checkpoints,
  atBackup: Integrity | null,
): Promise<Verdict> {
  const { signedThrough } = checkpoints;
  if (atBackup?.problem) {
    const { firstBadSeq, problem } = atBackup;
    await checkpoints.carry({
      firstBadSeq: firstBadSeq ?? 1,
      problem: CARRIED + problem.replace(CARRIED, ""),
    });
  }
  const integrity = await verifyChain(db, checkpoints);
  if (signedThrough >= (await lastSeq(db))) return { integrity, unchecked: [] };
  const unsigned = `This home has no signed checkpoints for the events from ${signedThrough + 1} on`;
  const unchecked = atBackup
    ? `${unsigned}, so a change to the file since it was made could not be checked.`
    : `${unsigned}, and the backup does not say whether they matched their own. So a cut tail or a rewritten log could not be checked.`;
  return { integrity, unchecked: [unchecked] };
}
