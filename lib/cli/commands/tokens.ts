import type { Command } from "commander";
import { Client } from "../client";
import { type CommonFlags, withExamples } from "../flags";
import { addChange, addGroup } from "../groups";
import { answer, formatExpiry, formatTime, print, printTable } from "../output";

interface TokenFlags extends CommonFlags, Partial<Record<"user" | "label" | "expires", string>> {}

async function listTokens(flags: CommonFlags): Promise<void> {
  const when = (time: string | null): string => (time ? formatTime(time) : "never");
  await answer(flags, await new Client().call("GET /tokens"), ({ tokens }) =>
    printTable(
      tokens.map(({ id, userName, label, expiresAt, lastUsedAt }) => [
        id,
        userName,
        label ?? "",
        formatExpiry(expiresAt),
        when(lastUsedAt),
      ]),
      ["ID", "USER", "LABEL", "EXPIRES", "LAST USED"],
    ),
  );
}

async function createToken({ user, label, expires, reason, ...flags }: TokenFlags): Promise<void> {
  const created = await new Client().call("POST /tokens", {
    user,
    label,
    expiresIn: expires,
    reason,
  });
  await answer(flags, created, ({ token, id, userName, expiresAt }) => {
    // Only the token goes to standard output, so that a script can capture it.
    process.stderr.write(
      `${id} acts as ${userName}${expiresAt ? ` until ${formatTime(expiresAt)}` : ""}. It is shown only this once:\n`,
    );
    print(token);
  });
}

async function revokeToken(id: string, flags: CommonFlags): Promise<void> {
  const result = await new Client().call("DELETE /tokens/:id", { id, reason: flags.reason });
  await answer(flags, result, ({ revoked }) => print(`Revoked ${revoked.userName}'s token ${id}.`));
}

export function addTokenCommands(program: Command): void {
  const tokens = addGroup(program, "tokens", "list, create and revoke API tokens", listTokens);
  withExamples(tokens, "curfew tokens create --user dana --label nightly --expires 30d");
  addChange(tokens, "create", "print a new token")
    .option("--user <name>", "whose it is (default: yours)")
    .option("--label <text>", "what it is for")
    .option("--expires <length>", "such as 12h or 30d (default: never)")
    .action(createToken);
  addChange(tokens, "revoke <id>", "end a token at once").action(revokeToken);
}
