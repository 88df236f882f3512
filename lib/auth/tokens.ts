import type { Transaction } from "@/db/database";
import { tokens } from "@/db/schema";
import { newSecret, sha256 } from "@/lib/util/ids";

export async function issueToken(
  tx: Transaction,
  owner: { userId: string } | { agentId: string },
): Promise<string> {
  const token = `cfw_${newSecret()}`;
  await tx.insert(tokens).values({ hash: sha256(token), ...owner });
  return token;
}
