import type { Transaction } from "@/db/database";
import { type TokenRow, tokens } from "@/db/schema";
import { newId, newSecret, sha256 } from "@/lib/util/ids";

export const LOCAL_TOKEN_LABEL = "client.json";

type Owner = { userId: string; label: string | null; expiresAt?: Date | null } | { agentId: string };

export async function issueToken(tx: Transaction, owner: Owner): Promise<{ token: string; row: TokenRow }> {
  const token = `cfw_${newSecret()}`;
  const [row] = await tx
    .insert(tokens)
    .values({ id: newId("tok"), hash: sha256(token), ...owner })
    .returning();
  if (!row) throw new Error("The token was not stored.");
  return { token, row };
}
